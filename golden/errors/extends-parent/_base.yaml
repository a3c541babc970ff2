start: http://127.0.0.1/
items:
  Tea: {name: h1, grams: {css: b, type: int}}
pages:
  shelf: {emit: Tea, folow: a}
