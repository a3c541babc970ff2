description: The newest books, from an RSS feed with a namespace.
params:
  base: http://127.0.0.1:8700
start: ${base}/feed.xml

items:
  Entry:
    id: {css: guid, key: true}
    title: title
    link: {css: link, type: url}
    published: {css: pubDate, type: datetime}
    thumbnail: ./media:thumbnail/@url

pages:
  feed:
    parse: xml
    emit: {item: Entry, each: //item}
