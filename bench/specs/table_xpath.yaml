extends: table.yaml
items:
  Row:
    id: ./td[1]
    name: ./td[1]/following-sibling::td
    price: ./td[last()]
    next: ./following-sibling::tr[1]/td[2]
pages:
  table:
    emit: {item: Row, each: "//tr[position() <= last()]"}
