start: http://127.0.0.1/
items:
  Tea:
    name: h1 #name
    origin: #origin
    blank:
    child: > p
    flagged: [data-flag]
    either: {css: h1, h2, type: string}
    all: *
    short: {css: b, expr: replace(it, "a", "b")}
    lot:
      const: Lot #4
    remark: h2 # a real comment
pages:
  shelf:
    emit: Tea
pipelines:
  - drop: !remark
  - drop: any(split(remark, ","), # == "x")
  - drop: remark contains "no # here"
  - drop: remark == "a" # a real comment
  - drop: !exists(remark)
  - set:
      remark: ${name} # ${lot}
      name: ${name} # as ${name} was
rules:
  - allow: No # (\d+)
  - allow: /tea/\d+ # teas (not pots)
