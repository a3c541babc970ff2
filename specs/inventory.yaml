description: A sheet of an Excel workbook, with a title above its header.
params:
  base: http://127.0.0.1:8700
start: ${base}/inventory.xlsx

items:
  Stock:
    upc: {json: $.UPC, key: true}
    title: $.Title
    price: {json: $.Price, type: decimal}
    in_stock: {json: "$['In stock']", type: int}

pages:
  file:
    parse: xlsx
    sheet: Books
    emit: {item: Stock, each: "$[*]"}
