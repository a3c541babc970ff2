start: http://127.0.0.1/
items:
  Tea:
    price: {css: b, type: decimal}
    weight: {css: b, type: float}
    name: h1
    a: ${price * weight}
    b: ${price + today()}
    c: ${nmae}
    d: ${uper(name)}
    e: ${trim()}
    f: ${name > 3}
    g: ${name = "x"}
    h: ${name +}
    i: ${name
    j: ${name.upper()}
    k: ${contains(name, "x")}
    l: ${re(name, "\d+")}
    m: '${price > 1 ? "dear" : 0}'
    n: ${name ?? 0}
    o: ${1 / 0}
    p: ${name == null}
    q: ${sum(css("li"))}
    r: ${lines("teas.txt")}
    s: '${"a" in name}'
    t: ${date("soon")}
    u: >
      ${css("li")
        | map(lowr(#))}
    v: ${name ?? "a" + "b"}
    w: ${exists(".sale")}
    x: ${css("li") | len}
    y: ${raw(name)}
    zip: '${map(css("a"), {text: #})}'
    path: ${$.name}
    z: ${let a = name + name + name + name; let b = a + a + a + a + a + a + a + a; let c = b + b + b + b + b + b + b + b; let d = c + c + c + c + c + c + c + c; let e = d + d + d + d + d + d + d + d; e + e + e + e}
pages:
  shelf:
    emit: {item: Tea, when: css(".sale")}
    assert: ${status} == 200
