description: An API behind OAuth, of which each run fetches only what was updated.
params:
  base: http://127.0.0.1:8700
  client_id: demo
  client_secret: {secret: true, env: SHOP_CLIENT_SECRET, description: The shop's home page tells it.}
cursors:
  since: {item: Book, field: updated, initial: "2024-01-01T00:00:00Z"}
start: {url: "${base}/api/v2/books", query: {updated_since: "${since}"}, session: api}

sessions:
  api:
    login:
      url: ${base}/oauth/token
      body:
        form: {grant_type: client_credentials, client_id: "${client_id}", client_secret: "${client_secret}"}
      page: token
    headers: {Authorization: "Bearer ${session.token}"}
    expired: status == 401

items:
  Book:
    upc: {json: $.upc, type: string, key: true}
    title: {json: $.title, type: string}
    price: {json: $.price, type: decimal}
    updated: {json: $.updated, type: datetime}

pages:
  books:
    emit: {item: Book, each: $.books}
    paginate: {query: {page: "${json('$.next_page')}"}}
  token:
    keep: {token: $.access_token}

outputs: {to: "sqlite:books.db", table: books}
