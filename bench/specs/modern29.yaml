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
    og_title: meta[property="og:title"]::attr(content)
    og_type: meta[property="og:type"]::attr(content)
    site_name: meta[property="og:site_name"]::attr(content)
    published: meta[property="article:published_time"]::attr(content)
    language: html::attr(lang)
    byline: .byline
    price: .price
    rating: .rating
    caption: figcaption
    lead: article p
    breadcrumbs: {css: '[class*="breadcrumb"] a', type: list}
    tags: {css: 'a[rel~="tag"]', type: list}
    subsections: {css: h3, type: list}
    photos: {css: "article img::attr(src)", type: list}
    first_paragraph: h2 + p
    summary: h1 ~ p
    first_step: ol > li:first-child
    last_step: ol > li:last-child
    cell: table tr:nth-child(2) td
pages:
  list:
    follow: {links: a, page: page}
  page:
    emit: Page
