extends: _base.yaml
items:
  Tea: {grams: "${today()}", nmae: null}
