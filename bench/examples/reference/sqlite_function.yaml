extends: _sample.yaml
items:
  Item:
    heading: .nosearch > h2
    declaration: blockquote pre
