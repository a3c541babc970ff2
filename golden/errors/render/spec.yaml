params:
  token: {secret: true}
start:
  - url: http://127.0.0.1/
    render:
      steps:
        - {click: "a[", optional: maybe}
        - {click: "a::attr(href)", value: x}
        - {click: "#${token}", repeat: 0}
        - {fill: "#q"}
        - {fill: $.q, value: "${qeury}"}
        - {press: enter}
        - {press: Ctrl+a}
        - {wait: 2}
        - {scroll: 5}
        - {hover: a}
        - {click: a, wait: b}
        - {optional: true}
        - {screenshot: "shots/${token}.png"}
        - click
      capture:
        - {allow: "(", page: row}
        - {page: rows}
  - url: http://127.0.0.1/
    render: {capture: {allow: /api, page: rows}}
items:
  Row: {name: $.name, category: "${category}"}
pages:
  list:
    follow: {links: a, page: rows, with: {category: x}}
  rows: {emit: Row}
