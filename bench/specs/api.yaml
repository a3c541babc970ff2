extends: _base.yaml
items:
  Product:
    id: {json: $.id, type: int}
    name: $.name
    price: {json: $.price, type: decimal}
    tags: {json: $.tags, type: list}
    stock: {json: $.stock.count, type: int}
pages:
  products:
    emit: {item: Product, each: $.products}
    paginate: {url: "/api/${page_number + 1}", pages: "json('$.pages')"}
