extends: _chain.yaml
items:
  Shop:
    phone: {expr: 'replace(it, " ", "")'}
    fax: null
settings:
  user_agent: null
