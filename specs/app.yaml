description: A single-page app with a banner, a search box, "load more" and a virtualized list.
params:
  base: http://127.0.0.1:8700
  query: maps

start:
  - url: ${base}/app#/search
    page: search
    render:
      steps:
        - {click: 'button:contains("Accept")', optional: true}
        - {fill: "#query", value: "${query}"}
        - {press: Enter}
        - {wait: .results article}
        - {click: "#more", repeat: 20}
      capture: {allow: /api/app/books, page: results}
  - url: ${base}/app#/shelf
    page: shelf
    render:
      steps:
        - {scroll: "#shelf", collect: .row}

items:
  Match:
    title: $.title
    price: {json: $.price, type: decimal}
  Shelved:
    title: .

pages:
  search:
    assert: exists(css(".results article"))
  results:
    emit: {item: Match, each: "$.books[*]"}
  shelf:
    emit: {item: Shelved, each: .row}
