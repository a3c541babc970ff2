extends: _sample.yaml
items:
  Item:
    name: h1
    declaration: .t-dcl .mw-geshi
    complexity: //h3[contains(., 'Complexity')]/following-sibling::p
