params:
  base: {type: url}
start: ${base}/teas/
items:
  Tea:
    sku: {xpath: "//dt[.='SKU']/following-sibling::dd", key: true}
    name: {css: h1, required: true}
    price: {css: .price, type: decimal}
    tins: {css: .stock, re: '(\d+) tins', type: int, default: 0}
    notes: {css: .notes li, type: list}
    photo: {css: "img::attr(src)", type: url}
    url: ${url}
pages:
  shelf:
    follow: {links: .tea a, page: tea}
    paginate: a[rel=next]
  tea:
    emit: Tea
pipelines:
  - drop: tins == 0
  - dedupe: sku
