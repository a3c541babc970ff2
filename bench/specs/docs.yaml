extends: _base.yaml
items:
  Page:
    url: ${url}
    title: title
    h1: h1
    sections: {css: "h2, h3", type: list}
    code: div pre
pages:
  page:
    emit: Page
    follow: {allow: '\.html(#.*)?$'}
