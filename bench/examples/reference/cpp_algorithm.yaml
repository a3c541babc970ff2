extends: _sample.yaml
items:
  Item:
    name: h1
    header: //div[starts-with(., 'Defined in header')]/code
    returns: //h3[contains(., 'Return value')]/following-sibling::p
