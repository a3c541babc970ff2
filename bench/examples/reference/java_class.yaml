extends: _sample.yaml
items:
  Item:
    name: .type-signature .element-name
    module: .header .module-label-in-type + a
    package: .header .package-label-in-type + a
    since: //section[@id='class-description']//dt[.='Since:']/following-sibling::dd
