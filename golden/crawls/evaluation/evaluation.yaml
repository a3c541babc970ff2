# Which operands are evaluated, and in which order. A field error names the first operand that failed.
params:
  base: {type: url}
start: ${base}/
items:
  Result:
    _one: {css: .one, type: int}
    _missing: {css: .missing, type: int}
    skipped_fallback: '${(_one + 1) ?? int(css(".first"))}'
    skipped_and: '${_one > 1 && int(css(".first")) > 0}'
    skipped_or: '${_one > 0 || int(css(".first")) > 0}'
    skipped_branch: '${_one > 0 ? _one + 2 : int(css(".first"))}'
    skipped_operand: '${_missing + int(css(".first"))}'
    used_fallback: '${(_missing + 1) ?? (int(css(".one")) + 3)}'
    failed_fallback: '${(_missing + 1) ?? int(css(".first"))}'
    failed_with_default: {expr: '${int(css(".first")) + 1}', default: 0}
    first_error: '${[int(css(".first")), _one + int(css(".second"))]}'
pages:
  index:
    let:
      nested: {css: p, fields: {_hidden: .one, visible: .first}}
    emit: Result
    follow: {url: /next, page: next, with: [nested]}
  next:
    assert: '${nested._hidden == "1"}'
