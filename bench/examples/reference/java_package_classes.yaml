extends: _sample.yaml
items:
  Item:
    name: a
    summary: + .col-last
pages:
  page:
    emit: {item: Item, each: .col-first.class-summary}
