extends: _base.yaml
items:
  Product:
    url: ${url}
    name: h1
    price: .price
    reviews: {css: .review, type: list}
pages:
  index:
    follow: {page: product, render: {wait: .price}}
  product:
    emit: Product
