extends: _sample.yaml
items:
  Item:
    name: .package-signature .element-name
    module: .header .module-label-in-package + a
    summary: .package-description .block
