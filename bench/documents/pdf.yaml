params: {base: {type: url}}
start: ${base}
items:
  Page:
    url: ${url}
    text: .line
pages:
  file: {parse: pdf, emit: Page}
