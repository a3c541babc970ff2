# A param of each type. library/params_test.go sets them through the type Params.
params:
  base: {type: url, description: The site to crawl}
  label: default
  map: 7
  ratio: {type: float, default: 0.5}
  price: {type: decimal, default: 9.99}
  enabled: true
  day: {type: date, default: 2024-03-09}
  since: {type: datetime, default: null, env: PARAMS_SINCE}
  filter: {type: json, default: null}
  words: [a, b]
  days: {type: list of date, default: []}
  documents: {type: list of json, default: []}
  grid: {type: list of list of int, default: []}
start: ${base}/
items:
  Params:
    label: ${label}
    map: ${map}
    ratio: ${ratio}
    price: ${price}
    enabled: ${enabled}
    day: ${day}
    since: ${since}
    filter: ${filter}
    words: ${words}
    days: ${days}
    documents: ${documents}
    grid: ${grid}
pages:
  index: {emit: Params}
