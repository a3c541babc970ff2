description: Reads the pages that the site's sitemaps list.
start:
  sitemap: {{url}}
  # allow: /products/

items:
  Item:
    title: title
    heading: h1
    url: ${url}

pages:
  page:
    emit: Item

settings:
  download_delay: 0.25
