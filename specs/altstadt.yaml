description: A branch with its own language and its own markup for prices.
extends: _branch.yaml
locale: de

items:
  Copy:
    price: .preis
