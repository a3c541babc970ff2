description: A table in a PDF.
params:
  base: http://127.0.0.1:8700
start: ${base}/prices.pdf

items:
  Price:
    upc: {css: ".cell:nth-child(1)", key: true}
    title: .cell:nth-child(2)
    price: {css: ".cell:nth-child(3)", type: decimal}

pages:
  file:
    parse: pdf
    emit: {item: Price, each: ".line:has(.cell:nth-child(3))"}
