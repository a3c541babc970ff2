params:
  base: {type: url}
start: ${base}/
items:
  Wine:
    name: h1
    region: {}
    price: {}
    grapes: {}
    bottled: {}
    maker: {}
  Lost:
    url: {}
    region: {}
    why: ${error}
  Gone:
    status: {}
pages:
  regions:
    follow: {each: a, url: "${xpath('@href')}", with: {region: "${it}"}, page: cellar}
  cellar:
    follow:
      each: tr
      let:
        price: {css: .price, type: decimal}
        grapes: {css: i, type: list}
        bottled: {css: time, type: date}
        maker: {css: b, fields: {name: ., town: "@title"}}
      when: price == nil || price < 100
      links: a
      with: [region, price, grapes, bottled, maker]
      page: wine
      accept_status: 410
      on_error: lost
  wine:
    assert: {that: status == 410 || exists(css("h1")), message: "no heading in ${region}", retry: false}
    emit:
      - {item: Wine, when: status == 200}
      - {item: Gone, when: status == 410}
  lost: {emit: Lost}
