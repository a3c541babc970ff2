start: http://127.0.0.1/
items:
  Page:
    name: {css: h1, absolute_links: true}
    pieces: ${chunks(article(), 0)}
pages:
  page: {sheet: Prices, emit: Page}
outputs:
  - {to: "pages/${name}.md", format: files}
  - {to: "pages/${lower(name)}.md", format: files, body: name}
  - {to: page.md, format: files, body: name}
  - {to: pages.jsonl, body: name}
