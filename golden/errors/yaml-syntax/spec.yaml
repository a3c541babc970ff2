start: {url: ${base}/teas}
params: {base: {type: url}}
items:
  Tea:
    link: @href
    size: ${len(link) > 3 ? "long" : "short"}
    rows: {each: $[*], fields: {a: $.a}}
    sale: {css: a[rel=sale], type: list}
    id: {css: #id}
    late: {css: b, type: nmber}
pages:
  shelf:
    emit:
      item: Tea
      when: "tin" in sale
