description: A CSV file with semicolons and decimal commas, less what is sold out.
params:
  base: http://127.0.0.1:8700
locale: de
start: ${base}/stock.csv

items:
  Stock:
    upc: {json: $.UPC, key: true}
    title: $.Title
    price: {json: $.Price, type: decimal}
    in_stock: {json: "$['In stock']", type: int}

pages:
  file:
    parse: csv
    emit: {item: Stock, each: $}

pipelines:
  - drop: in_stock == 0
