description: Data that a page keeps in a script, as a JavaScript literal.
params:
  base: http://127.0.0.1:8700
start: ${base}/offers

items:
  Offer:
    title: $.title
    price: {json: $.price, type: decimal}
    currency: ${string(state.currency)}

pages:
  offers:
    let:
      state: {css: "script#state", re: 'window\.state = (.*);', json: $, type: json}
    emit: {item: Offer, each: "${state.offers}"}
