start: http://127.0.0.1/
items:
  Tea:
    grams: {css: b, re: "(\d+) g"}
    word: {css: b, re: "\bleaf"}
pages:
  shelf: {emit: Tea}
