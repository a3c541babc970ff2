extends: _region.yaml
params: {path: cafes, limit: 50}
items:
  Shop:
    name: h2
    seats: b
    brand: {const: Quay}
pages:
  list:
    follow: {links: a.cafe}
    paginate: null
pipelines:
  - set: {name: "${brand} ${name}"}
