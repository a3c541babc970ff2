start: http://127.0.0.1/
items:
  Tea: {name: h1, price: {css: b, type: decimal}}
pages:
  shelf: {emit: Tea}
pipelines:
  - {drop: price == nil, dedupe: name}
  - dedupe: nmae
  - set: {price: cheap}
  - set: {price: "${today()}"}
  - only: new
  - {item: Coffee, drop: true}
  - drop: exists(css("b"))
  - download: {from: price, dir: files}
  - go: Clean
  - dedupe
outputs:
  - teas.docx
  - {to: teas.csv, fields: [name, cost], mode: update}
expect: {filled: {Tea.cost: 99%, Tea.name: 99}, max_failed: few}
settings:
  download_delay: slow
  ITEM_PIPELINES: {}
  retry_times: 1
  RETRY_TIMES: 2
