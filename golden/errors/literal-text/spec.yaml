params:
  base: http://127.0.0.1
let:
  towns: [Oslo, Lyon]
start:
  - {url: "${base}/{n}", for: {n: 1..3}}
  - {url: "${base}/?query={teas{n}}&t=$${n}", for: {n: 1..3}}
  - {url: "${base}/${n}", for: {n: [1..5]}}
  - {url: "${base}/${n}", for: {n: 01..12}}
  - {url: "${base}/${n}", for: {n: 2024-01-01..2024-01-05}}
items:
  Tea:
    name: {json: data.name}
    link: {css: a, attr: href}
    note: {type: string}
pages:
  shelf:
    let: {skip: "${page_number * 50}"}
    emit: Tea
    follow: {links: a, callback: shelf}
    paginate:
      - {url: $.next}
      - {query: {page: page_number + 1}}
      - {body: {json: {variables: {after: $.cursor}}}}
      - {query: {select: $.rows, page: "${page_number + 1}"}}
      - {query: {skip: "${skip}"}, pages: 9}
      - {query: {after: "${json('$.cursor')}"}, pages: 9}
pipelines:
  - set: {note: upper(name)}
  - set: {note: Sencha(green)}
