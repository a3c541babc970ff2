params: {taken: 1}
cursors:
  taken: {field: version}
  unknown: {item: Row, field: versoin}
  unordered: {item: Row, field: tags}
  mistyped: {item: Row, field: version, initial: soon}
  incomplete: {item: Row}
start: http://shop.test/?since=${mistyped}
items:
  Row:
    version: {json: $.version, type: int, key: true}
    tags: {json: $.tags, type: list}
pages:
  rows: {emit: Row}
pipelines:
  - {only: changed, removed: true}
