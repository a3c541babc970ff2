extends: ../drift/drift.yaml
expect: {filled: {Seed.grams: 50%}}
