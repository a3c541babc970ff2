extends: _base.yaml
start: {sitemap: "${base}"}
items:
  Page: {url: "${url}", title: title}
pages:
  page:
    emit: Page
