extends: _sample.yaml
items:
  Item:
    name: .t-dsc-member-div a
    purpose: "> td:nth-child(2)"
pages:
  page:
    emit: {item: Item, each: "tr.t-dsc:has(.t-dsc-member-div a)"}
