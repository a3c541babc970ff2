params:
  base: {type: url}
  size: null
start:
  - {url: "${base}/linked", page: linked, with: {list: linked}}
  - {url: "${base}/numbered", page: numbered, with: {list: numbered}}
  - {url: "${base}/path/1", page: by_path, with: {list: path}}
  - {url: "${base}/head", page: by_head, with: {list: head}}
  - {url: "${base}/offset", page: offset, with: {list: offset}}
  - {url: "${base}/offset", page: offset_again, with: {list: again}}
  - {url: "${base}/graphql", page: cursor, with: {list: cursor}, body: {json: {variables: {first: 1, after: null}}}}
  - {url: "${base}/header", page: by_header, with: {list: header}}
  - {url: "${base}/form", page: by_form, with: {list: form}, body: {form: {q: a, p: 1}}}
items:
  Row: {list: {}, page: "${page_number}", depth: "${depth}", text: .}
pages:
  linked:
    emit: &html {item: Row, each: li}
    paginate: {links: a.next, max_pages: 2}
  numbered:
    emit: *html
    paginate: {query: {p: "${page_number + 1}", size: "${size}"}}
  by_path:
    emit: *html
    paginate: {url: "/path/${page_number + 1}"}
  by_head:
    emit: *html
    paginate: {url: "${link('next')}"}
  offset:
    emit: &json {item: Row, each: $.rows}
    paginate: {query: {skip: "${page_number * 2}"}, pages: "ceil(json('$.total') / 2)"}
  offset_again:
    emit: *json
    paginate: {query: {skip: "${response.page_number * 2}"}, pages: "json('$.total') / 2"}
  cursor:
    emit: *json
    paginate: {body: {json: {variables: {after: "${json('$.end')}"}}}, while: "json('$.more')"}
  by_header:
    emit: *json
    paginate: {url: "${link('next')}"}
  by_form:
    emit: *html
    paginate: {body: {form: {p: "${page_number + 1}"}}}
