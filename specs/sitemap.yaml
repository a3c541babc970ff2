description: Recent books, found through robots.txt and its sitemaps, read from JSON-LD.
params:
  base: http://127.0.0.1:8700
start:
  sitemap: ${base}/robots.txt
  allow: /books/
  when: lastmod >= datetime("2024-08-01T00:00:00Z")

items:
  Product:
    sku: {json: $.sku, key: true}
    name: $.name
    price: {json: $.offers.price, type: decimal}
    currency: $.offers.priceCurrency

pages:
  book:
    emit: {item: Product, each: "${jsonld('Product')}"}
