extends: _sample.yaml
items:
  Item:
    name: h1 .py-mod
    about: {css: h1, re: '— (.+?)¶'}
    file: //strong[.='Source code:']/following-sibling::a
    previous: //h4[.='Previous topic']/following-sibling::p
