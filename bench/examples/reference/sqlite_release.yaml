extends: _sample.yaml
items:
  Item:
    version: {css: h2, re: 'Release (\S+)'}
    date: {css: h2, re: 'On (\S+)'}
    first_change: ol li
