extends: spec.yaml
