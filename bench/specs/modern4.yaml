extends: _base.yaml
items:
  Page:
    url: ${url}
    title: title
    h1: h1
    description: meta[name="description"]::attr(content)
    sections: {css: h2, type: list}
pages:
  list:
    follow: {links: a, page: page}
  page:
    emit: Page
