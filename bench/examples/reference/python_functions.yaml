extends: _sample.yaml
items:
  Item:
    name: "> dt .descname"
    summary: "> dd > p"
pages:
  page:
    emit: {item: Item, each: dl.c.function}
