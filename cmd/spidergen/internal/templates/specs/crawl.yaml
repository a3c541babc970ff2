description: Follows every link within the site.
start: {{url}}

items:
  Item:
    title: title
    heading: h1
    url: ${url}

rules:
  - allow: /  # restrict it, as in: allow: /products/

pages:
  page:
    emit: Item

settings:
  obey_nofollow: true
  download_delay: 0.25
