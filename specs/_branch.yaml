# What all branches share. The leading _ says that this file is not a spider.
params:
  base: http://127.0.0.1:8700
start: ${base}/branches/${spider}

items:
  Copy:
    branch: ${spider}
    upc: {xpath: "@data-upc", key: true}
    title: h3
    price: {css: .price, type: decimal}
    on_shelf: {css: .shelf, type: int}

pages:
  shelves:
    emit: {item: Copy, each: article}
