description: Items in which no selector matched, and items that only look like those.
params:
  base: {type: url}
start:
  - {url: "${base}/full", page: product}
  - {url: "${base}/blank", page: product}
  - {url: "${base}/blocked", page: product}
  - {url: "${base}/table", page: table}
  - {url: "${base}/api", page: api}

items:
  Product:
    url: ${url}
    name: h1.name
    price: {css: .price, type: decimal, default: 0}
    brand: ${css(".brand") ?? "none"}
    in_stock: ${exists(css(".buy"))}
    tags: {css: .tag, type: list}
  Linked:
    url: ${url}
    name: ${data.name}
    sku: ${data.sku}
  Single:
    url: ${url}
    name: h1.name
  Kept:
    url: ${url}
    name: h1.name
    size: {re: 'size (\d+)'}
  Row:
    name: td:nth-child(1)
    count: {css: "td:nth-child(2)", type: int}
  Record:
    id: {json: $.id, type: int}
    label: ${it.label}

pages:
  product:
    let: {data: '${first(jsonld("Product"))}'}
    emit: [Product, Linked, Single, {item: Kept, allow_empty: true}]
  table:
    emit: {item: Row, each: tr}
  api:
    emit: {item: Record, each: "$.rows[*]"}
