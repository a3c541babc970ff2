description: Crawls the demo bookshop, which `spidergen site` serves.
params:
  base: http://127.0.0.1:8700  # override it with -a base=URL
start: ${base}/catalogue/      # handled by the first entry of pages

items:
  Book:
    title: {css: h1, required: true}
    price: {css: .price, type: decimal}
    tags: {css: .tags a, type: list}
    url: ${url}

pages:
  listing:
    follow: {links: article h3 a, page: book}
    paginate: li.next a
  book:
    emit: Book

# The crawl fails when the site changes and fewer than 99% of the books have a price.
expect: {filled: {Book.price: 99%}}
