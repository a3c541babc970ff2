description: A search form, sent as a browser would send it, once for each word.
params:
  base: http://127.0.0.1:8700
start: ${base}/search

items:
  Hit:
    word: {type: string}
    title: h3
    price: {css: .price, type: decimal}

pages:
  form:
    follow:
      for: {word: [salt, maps]}
      submit: form#search
      body: {form: {q: "${word}"}}
      with: [word]
      page: results
  results:
    emit: {item: Hit, each: article}
