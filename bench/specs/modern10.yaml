extends: _base.yaml
items:
  Page:
    url: ${url}
    title: title
    h1: h1
    description: meta[name="description"]::attr(content)
    sections: {css: h2, type: list}
    author: .author
    time: time::attr(datetime)
    image: meta[property="og:image"]::attr(content)
    canonical: link[rel="canonical"]::attr(href)
    ingredients: {css: 'li[class*="ingredient"]', type: list}
    is_recipe: ${len(jsonld("Recipe")) > 0}
pages:
  list:
    follow: {links: a, page: page}
  page:
    emit: Page
