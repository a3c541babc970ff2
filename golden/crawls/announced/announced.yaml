description: Next pages that the site announces, and those that the spec guesses.
params:
  base: {type: url}
start:
  - {url: "${base}/sparse", page: flagged}
  - {url: "${base}/expired", page: flagged}
  - {url: "${base}/error", page: flagged}
  - {url: "${base}/stuck", page: flagged}
  - {url: "${base}/headless", page: flagged}
  - {url: "${base}/false", page: cursor}
  - {url: "${base}/counted", page: counted}
  - {url: "${base}/scroll", page: scroll}
  - {url: "${base}/echo", page: echo}
  - {url: "${base}/wraps", page: numbered}

items:
  Row:
    id: {json: $.id}

pages:
  flagged:
    emit: {item: Row, each: "$.rows[*]"}
    paginate: {query: {cursor: "${json('$.next')}"}, while: "json('$.more')"}
  cursor:
    emit: {item: Row, each: "$.rows[*]"}
    paginate: {query: {cursor: "${json('$.next')}"}}
  counted: # its last page has rows and no cursor, which is no gap
    emit: {item: Row, each: "$.rows[*]"}
    paginate: {query: {cursor: "${json('$.next')}"}, while: "len(json('$.rows[*]')) > 0"}
  scroll:
    emit: {item: Row, each: "$.rows[*]"}
    paginate: {query: {token: "${json('$.token')}"}, dont_filter: true}
  echo: # a number that is computed from the response is a guess
    emit: {item: Row, each: "$.rows[*]"}
    paginate: {query: {page: "${json('$.page') + 1}"}}
  numbered:
    emit: {item: Row, each: "$.rows[*]"}
    paginate: {query: {page: "${page_number + 1}"}}

settings:
  retry_times: 0
