extends: _base.yaml
