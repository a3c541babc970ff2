start: {{url}}

items:
  Item:
    title: title
    heading: h1
    url: ${url}

pages:
  page:
    emit: Item  # for a list: {item: Item, each: article}
    # paginate: a[rel=next]
