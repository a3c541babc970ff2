params:
  base: {type: url}
hooks: ./hooks
middleware: Stamp
start: ${base}/
items:
  Pool:
    name: h1
    minutes: {css: .hours, expr: Minutes(it)}
    lanes: ${Cells(css("table"))}
    label: ${Label(css(".nick"), len(body))}
    sizes: '${Sizes({a: 1}, [{b: 2}], fromJSON("[1, 2, 3]"))}'
    opened: {type: bool}
pages:
  list:
    follow: {links: a, page: pool}
    go: Extra
  pool: {emit: Pool}
pipelines:
  - go: Finish
