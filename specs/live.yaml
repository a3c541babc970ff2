description: A page that JavaScript fills in, read through a headless browser.
params:
  base: http://127.0.0.1:8700
start: {url: "${base}/live", render: {wait: article}}

items:
  Stock:
    title: h3
    left: {css: .stock, type: int}

pages:
  live:
    emit: {item: Stock, each: article}
