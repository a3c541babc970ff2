params:
  base: {type: url}
  section: a.b
  digits: '\d+'
  signing_key: {secret: true}
let:
  day_key: ${hmac("AWS4" + signing_key, "20120215")}
start: ${base}/
items:
  Offer:
    rank: ${index + 1}
    price: {css: .price, type: decimal}
    currency: {css: .price, type: currency}
    photo: {css: img, type: image}
    posted: {css: time, type: date, year: past}
  Variant:
    offer: ${index}
    size: ${css(variant, "b")}
  Section:
    index: ${index}
    heading: h2
    lines: {css: p, type: list}
    site: (//h1)
  Summary:
    sections:
      each: article > *
      split_at: h2
      fields: {number: "${index}", heading: h2}
    positions: {each: article h2, pairs: [., "${index}"]}
    numbered: '${map(css("article p"), string(#index) + #)}'
    nested: '${map(1..2, let outer = #index; map(filter(1..4, #index % 2 == 1), # * 10 + outer))}'
    last_first: '${sortBy(css("article p"), -#index) | first()}'
    plain: ${text(css("#about::attr(data-text)"))}
    current: ${xpath(string(css("#about::attr(data-text)")), ".")}
    facts: '${merge(omit(json(css("#facts"), "$"), "id", ["x"]), {seen: true})}'
    counts: '${merge({a: 1, b: 2}, {a: 3}) | omit("b")}'
    not_a_map: '${merge(json(css("#facts"), "$.id"), {a: 1})}'
    pairs: '${zip(css("article h2"), css("article p"))}'
    mixed: '${zip(css("article h2"), 1..5)}'
    rows: '${table("table:not(#prices)", {header: false})}'
    revised_match: {css: "#prices td", re: '([\d ]+) kr', type: int}
    revised_cell: {expr: 'table("#prices")[0].Price', type: decimal}
    revised_cents: {expr: 'table("#prices")[1].Price', type: decimal}
    grouped_cell: {expr: 'table("#prices")[2].Price', type: decimal}
    brand: ${title("the iPhone CASE")}
    code: {css: "#about", re: '${section}-(${raw(digits)})', type: int}
    shout: {const: kite, expr: upper(it)}
    signature: ${hex(hmac(hmac(hmac(day_key, "us-east-1"), "iam"), "aws4_request"))}
    digest: ${toBase64(hmac("key", "text", "sha1")) + hex(255)}
    next: ${nextData().props.name}
    nuxt: ${nuxtData().data.name}
  Product:
    name: '${first(jsonld("Product")).name}'
    brand: {expr: 'first(jsonld("Product")).brand', type: string}
    image: {expr: 'first(jsonld("Product")).image', type: url}
    price: {expr: 'first(jsonld("Product")).offers.price', type: decimal, locale: de}
    currency: {expr: 'first(jsonld("Product")).offers.priceCurrency', type: currency}
    event: '${first(jsonld("Event")).name}'
    gallery: {css: script#gallery, json: $.photos, type: url}
  Carried:
    brand: ${product.brand.name}
    price: {expr: product.offers.price, type: decimal, locale: de}
pages:
  list:
    emit:
      - {item: Offer, each: li}
      - {item: Variant, each: li, for: {variant: 'css(".variant")'}}
      - {item: Section, each: article > *, split_at: h2, when: index > 0}
      - Summary
    follow:
      links: a
      allow: /${section}/
      page: product
      headers: {X-Signature: "${hex(hmac(signing_key, 'GET'))}"}
  product:
    emit: Product
    follow: {url: /details, page: details, with: {product: '${first(jsonld("Car"))}'}}
  details: {emit: Carried}
