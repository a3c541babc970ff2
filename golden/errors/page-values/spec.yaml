params:
  key: {secret: true}
start: http://127.0.0.1/
items:
  Row:
    total: ${1 * int(css("b")) ?? 0}
    grouped: ${1 * (int(css("b")) ?? 0)}
    position: ${index}
    price: {css: b, type: decimal, year: past}
    day: {css: b, type: date, year: last}
    groups: {css: p, split_at: h2}
    numbers: {each: "${1..3}", split_at: h2, fields: {n: "${it}"}}
    rows: '${table("table", {headers: false})}'
    merged: '${merge("a", {b: 1})}'
    signed: ${hex(hmac(upper(key), "a"))}
    algorithm: ${hex(hmac(key, "a", "sha3"))}
    by_page: {css: p, re: 'a${url}'}
    leaked: {css: p, re: 'a${key}'}
    unclosed: {css: p, re: '(${spider}'}
pages:
  row: {emit: Row}
