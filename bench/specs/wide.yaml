extends: _base.yaml
items:
  Product:
    id: {json: $.id, type: int}
    name: $.name
    price: {json: $.price, type: decimal}
    available: {json: $.available, type: bool}
    brand: $.brand.name
    sizes: {json: "$.variants[*].size", type: list}
pages:
  products:
    emit: {item: Product, each: $.products}
    paginate: {url: "/api/${page_number + 1}", pages: "json('$.pages')"}
