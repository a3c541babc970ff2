description: Every book in the catalogue, from its own page.
params:
  base: http://127.0.0.1:8700
start: ${base}/catalogue/

items:
  Book:
    upc: {xpath: "//th[.='UPC']/following-sibling::td", key: true}
    title: {css: h1, required: true}
    price: {css: .price, type: decimal}
    in_stock: {css: .availability, re: '(\d+) available', type: int, default: 0}
    tags: {css: .tags a, type: list}
    cover: {css: "img.cover::attr(src)", type: url}
    url: ${url}

pages:
  listing:
    follow: {links: article h3 a, page: book}
    paginate: li.next a
  book:
    emit: Book

expect: {min_items: 60, filled: {Book.price: 100%}}
