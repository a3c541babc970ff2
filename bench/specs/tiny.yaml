extends: _base.yaml
allowed_domains: "*"  # each slow host has a separate loopback address
items:
  Page: {url: "${url}", title: title}
pages:
  page:
    emit: Page
    follow: {}
