extends: _sample.yaml
items:
  Item:
    name: .refentrytitle
    synopsis: .refsynopsisdiv pre
    summary: //h2[.='Description']/following-sibling::p
