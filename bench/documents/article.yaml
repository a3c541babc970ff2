params: {base: {type: url}}
start: ${base}
settings: {metarefresh_enabled: false}
items:
  Page:
    url: ${url}
    text: {expr: article(), type: text}
pages:
  list: {follow: {links: a, page: page}}
  page: {emit: Page}
