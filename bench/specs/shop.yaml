extends: _base.yaml
items:
  Product:
    url: ${url}
    name: h1
    brand: .brand
    sku: .sku
    colour: .colour
    material: .material
    origin: .origin
    summary: .summary
    stock: {css: .stock, type: int}
    reviews: {css: .reviews, type: int}
    width: {css: .width, type: int}
    height: {css: .height, type: int}
    depth: {css: .depth, type: int}
    warranty: {css: .warranty, type: int}
    price: {css: .price, type: decimal}
    list_price: {css: .list_price, type: decimal}
    shipping: {css: .shipping, type: decimal}
    rating: {css: .rating, type: float}
    weight: {css: .weight, type: float}
    added: {css: .added, type: date}
    ships: {css: .ships, type: date}
    boxed: {css: .boxed, type: bool}
    returns: {css: .returns, type: bool}
    photo: {css: "img.photo::attr(src)", type: url}
    tags: {css: .tags li, type: list}
pages:
  list:
    follow: {links: a.product, page: product}
  product:
    emit: {item: Product, each: main}
