params:
  token: {secret: true}
  pin: {secret: true, default: 1234}
  home: {type: url, default: example.test}
allowed_domains: [http://example.test/]
start:
  - example.test/teas
  - {links: a}
  - {url: "http://127.0.0.1/", method: FETCH, timeout: soon, accept_status: 4xx, session: member}
  - {url: "http://127.0.0.1/", body: a=1}
  - {url: "http://127.0.0.1/", body: {json: {}, form: {}}, headers: {"X Key": "${upper(token)}"}}
  - {url: "http://127.0.0.1/", with: [token], max_pages: 3}
  - {url: "http://127.0.0.1/${city}", for: {city: hmoe}}
pages:
  shelf:
    follow:
      - {url: /a, links: a}
      - {links: a, click: button, allow: "*.html"}
      - {submit: form, body: {json: {}}}
    paginate:
      - {max_pages: 3}
      - {links: a.next, pages: 4}
      - {query: {p: "${page_number + 1}"}, each: li}
