params: {base: {type: url}}
start: ${base}/docs/a
items:
  Page:
    content: {expr: article(), type: markdown, absolute_links: true}
    picture: {css: figure, type: html, absolute_links: true}
    embedded: {css: script, json: $.html, type: markdown, absolute_links: true}
    pieces: ${chunks(article(), 60)}
    headings: {expr: 'css(article(), "h2")', type: list}
  Event:
    name: $.summary
    day: {json: $.start, type: date}
pages:
  page:
    emit: Page
    follow: {links: nav, page: calendar}
  calendar:
    parse: ics
    emit: {item: Event, each: "$.events[*]"}
