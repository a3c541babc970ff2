locale: klingon
timezone: Europe/Atlantis
start: http://127.0.0.1/
let: {empty: {type: int}}
items:
  Tea:
    a: {css: b, type: int, default: many}
    b: {css: b, type: list of integer}
    c: {css: b, format: "%Y"}
    d: {css: b, type: date, format: "%d.%m."}
    e: {const: 1, css: b}
    f: {each: li}
    g: {each: tr, pairs: [th]}
    h: {css: b, required: yes}
    i: {}
    j: ${k}
    k: ${j}
    l: [h1, h2]
    m: {expr: 'split("a", ",")', type: int}
    n: {const: 2025-02-30, type: date}
    o: {css: b, default: "${url}"}
  Ghost:
    _only: h1
pages:
  shelf:
    emit: {item: Tea, fields: {z: b, a: {key: true}}}
