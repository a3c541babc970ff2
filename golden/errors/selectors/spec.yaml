start: {url: "http://127.0.0.1/${css('a')}"}
items:
  Tea:
    a: "li:nth-child("
    b: "//a]"
    c: $.a-b
    d: Darjeeling
    e: //span
    f: {css: b, re: '(\d+'}
    g: {css: "#${spider}"}
    h: {css: b, xpath: ./b}
    i: ${css(url)}
    j: ${css("li:hovering")}
    k: "${re('\\bx')}"
    l: {xpath: "./x[nosuch()]"}
    m: {json: $.a, remove: b}
    n: Fine old tea
    o: 12 kg
    p: true
    q: url
    r: td[2]
    s: normalize-space(.)
    t: a/@href
    u: "ul \u00a0li"
pages:
  shelf:
    emit: {item: Tea, each: li}
    follow: [http://127.0.0.1/more, {links: a, page: data}, /teas/more?page=2]
  data:
    parse: json
    assert: exists(css("h1"))
