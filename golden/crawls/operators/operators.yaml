# Each field is computed for a full row, and for a row in which everything is missing.
params:
  base: {type: url}
  markup: 1.10
  cap: null
  since: 2025-02-01
start: ${base}/
let:
  limit: 6
  grades: {const: {A: fine, B: fair}}
items:
  Lot:
    _n: {css: .n, type: int}
    _price: {css: .price, type: decimal}
    _weight: {css: .kg, type: float}
    _name: .name
    _day: {css: time, type: date}
    ints: ${[_n + 2, _n - 9, _n * 3, _n % 4, -_n]}
    floats: ${[_n / 2, _n ** 2, _weight * 1.5, _weight - _n, 2 - float(3)]}
    exact: ${[_price * 1.1, _price + _n, _price / 8, 0.1 + 0.2]}
    marked_up: ${_price * markup}
    factor: ${markup}
    joined: ${_name + "!"}
    template: ${_n} x ${_name} for $${${_price}}
    equal: ${[_n == 7, _n != 7, _n == nil, _price == 12.5, _name == css(".name"), _day == "2025-03-01"]}
    order: ${[_n < 8, _price >= 12.50, _name > "A", _day > since, _weight <= _n]}
    logic: ${[_n > 1 && true, _n > 1 || false, not (_n > 1), !exists(_name)]}
    choice: '${_n > 5 ? "many" : "few"}'
    fallback: ${css(".nick") ?? _name ?? "nameless"}
    member: ${[_n in 1..10, _n in [1, 2], "x" in css("i"), _name not in ["Plum"], css(".grade") in grades]}
    words: ${[_name contains "mso", _name startsWith "Da", _name endsWith "x", _name matches `^\w+$`]}
    lookup: ${grades[css(".grade")]}
    index: ${[css("i")[1], css("i")[-1], css("i")[9], _name[0], _name[1:3]]}
    rest: {expr: 'css("i")[1:]', type: list}
    year: {css: time, expr: "it[:4]", type: int}
    range: ${5.._n}
    piped: >
      ${css("i")
        | map(upper(#))
        | len()}
    literal: '${{name: _name, n: _n}}'
    either: {expr: 'css("u") ?? css("i")', type: list}
    chosen: {expr: '_n > 5 ? css("i") : css("b")', type: list}
    age: ${_day - since}
    capped: ${min(_n, cap ?? limit)}
    by_zero: ${10 / (_n - 7)}
pages:
  auction: {emit: {item: Lot, each: li, allow_empty: true}}
