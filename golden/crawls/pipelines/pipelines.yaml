params:
  base: {type: url}
locale: de
start: ${base}/
items:
  Bike:
    model: {css: b, key: true}
    price: {css: i, type: decimal}
    about: {css: p, type: markdown}
    status: u
    slug: {}
    tags: {type: list}
  Shop:
    name: h1
pages:
  stock:
    emit: [Shop, {item: Bike, each: li}]
pipelines:
  - drop: status == "sold"
  - {set: {price: 1.250}, when: price == nil}
  - set: {slug: "${lower(replace(model, ' ', '-'))}", about: "${about} *new*", tags: [bike, "${status}"]}
  - dedupe: slug
  - {item: Shop, set: {name: "${upper(name)}"}}
