description: The main content of each help page, as Markdown chunks.
params:
  base: http://127.0.0.1:8700
start: ${base}/help/ordering

items:
  Chunk:
    page_url: ${url}
    title: ${heading}
    position: ${index}
    text: ${it}

pages:
  doc:
    let:
      heading: h1
      content: {expr: article(), type: markdown, absolute_links: true}
    emit: {item: Chunk, each: "${chunks(content, 1000)}"}
    follow: {links: nav, allow: /help/, page: doc}
