extends: _base.yaml
items:
  Row:
    id: {css: "td:first-child", type: int}
    name: td.name
    price: {css: "td:last-child", type: decimal}
    next: "+ tr > td.name"
pages:
  table:
    emit: {item: Row, each: tr}
