extends: _base.yaml
items:
  Entry:
    id: {css: guid, type: int}
    title: title
    link: link
    published: {css: pubDate, type: datetime}
    summary: description
pages:
  feed:
    parse: xml
    emit: {item: Entry, each: //item}
