params:
  base: {type: url}
start: ${base}/
items:
  Seed:
    name: {css: b, required: true}
    grams: {css: i, type: int}
    origin: .origin
pages:
  packets: {emit: {item: Seed, each: li}}
expect: {min_items: 2, filled: {Seed.grams: 90%, name: 100%}, max_field_errors: 1, max_rejected: 50%}
