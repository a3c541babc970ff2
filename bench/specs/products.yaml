extends: _base.yaml
items:
  Product:
    id: {xpath: "g:id", type: int}
    title: {xpath: title}
    link: {xpath: link}
    price: {xpath: "g:price", type: decimal}
pages:
  feed:
    parse: xml
    emit: {item: Product, each: //item}
