extends: _sample.yaml
items:
  Item:
    name: .refentrytitle
    purpose: {css: .refnamediv p, re: '— (.+)'}
    synopsis: .refsynopsisdiv pre
