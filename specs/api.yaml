description: A JSON API that pages by a cursor.
params:
  base: http://127.0.0.1:8700
start: ${base}/api/books

items:
  Book:
    upc: {json: $.upc, key: true}
    title: $.title
    price: {json: $.price, type: decimal}
    tags: {json: $.tags, type: list}
    added: {json: $.added, type: datetime}

pages:
  books:
    emit: {item: Book, each: $.books}
    paginate: {query: {after: "${json('$.cursor')}"}}
