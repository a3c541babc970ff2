params:
  base: {type: url}
start: ${base}/
items:
  Lamp:
    name: ${first(jsonld("Product")).name}
    price: {expr: 'jsonld("Product")[0].offers.price', type: decimal}
    reviewer: ${first(jsonld("Review")).author}
    stock: {css: "script#state", json: $.stock.count, type: int}
    colours: {css: "script#state", json: $.colours, type: list}
    token: {re: 'csrf = "(\w+)"'}
    lat: {css: script, re: 'map\((.*?)\);', json: "$.at[0]", type: float}
    config: {css: "main::attr(data-config)", json: $, type: json}
    skus: {css: "li::attr(data-v)", json: $.sku, type: list}
    codes: {css: li, expr: '{code: upper(it)}', type: list}
  Variant:
    sku: $.sku
    reviewer: (//span)[1]
    half: ${int(json("$.half"))}
    watts: {json: $.watts, type: int}
pages:
  lamp:
    emit:
      - Lamp
      - {item: Variant, each: '${css("script#state") | json("$.variants")}'}
