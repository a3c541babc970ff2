params:
  base: {type: url}
  path: shops
  limit: {type: int, default: 9}
start: ${base}/${path}
items:
  Shop:
    name: {css: h1, required: true}
    seats: {css: .seats, re: '\d+ seats', type: int}
    phone: .phone
    fax: .fax
pages:
  list:
    follow: {links: a.shop, page: shop}
    paginate: a.next
  shop: {emit: Shop}
pipelines:
  - drop: seats > limit
settings:
  DEPTH_LIMIT: 1
  USER_AGENT: chain
