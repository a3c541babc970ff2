description: Reads an RSS or Atom feed.
start: {{url}}

items:
  Item:
    title: title
    link: {xpath: "link/@href | link/text()", type: url}
    published: {css: "pubDate, published, updated", type: datetime}

pages:
  feed:
    parse: xml
    emit: {item: Item, each: "item, entry"}
