params:
  base: {type: url}
namespaces: {pod: "urn:podcast"}
start:
  - {url: "${base}/rss", page: rss}
  - {url: "${base}/atom", page: atom}
  - {url: "${base}/list.csv", page: sheet}
  - {url: "${base}/list.jsonl", page: records}
  - {url: "${base}/list.txt", page: plain}
items:
  Episode:
    title: $.title
    minutes: {json: "$['length (min)']", type: int}
    aired: {type: datetime}
pages:
  rss:
    parse: xml
    emit:
      item: Episode
      each: item
      fields: {title: title, minutes: ./pod:minutes, aired: pubDate}
  atom:
    emit:
      item: Episode
      each: //entry
      fields: {title: '${xpath("./content") | string() | css("b")}', minutes: ./@min, aired: ./updated}
  sheet: {parse: csv, emit: {item: Episode, each: $}}
  records: {parse: jsonl, emit: {item: Episode, each: $, when: json("$.title") != "skip"}}
  plain:
    parse: text
    emit:
      item: Episode
      each: ${reAll(`(?m)^\w.*`)}
      fields: {title: {re: '^\w+'}, minutes: {re: '\d+'}}
