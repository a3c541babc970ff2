description: A branch that uses the platform as it is.
extends: _branch.yaml
