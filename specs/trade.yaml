description: Prices behind a login of several pages, with an image that a hook reads.
params:
  base: http://127.0.0.1:8700
  account: trade
  password: {secret: true, env: SHOP_PASSWORD, description: The shop's login page tells it.}
hooks: ./hooks
start: {url: "${base}/trade", session: member}

sessions:
  member:
    login: {url: "${base}/login", page: account_form}
    expired: exists(css("form#login"))

items:
  TradePrice:
    upc: {xpath: "@data-upc", key: true}
    title: h3
    price: {css: .price, type: decimal}

pages:
  prices:
    emit: {item: TradePrice, each: article}
    paginate: li.next a

  account_form:
    follow: {submit: form#login, body: {form: {account: "${account}"}}, page: password_form}
  password_form:
    let:
      token: input[name=token]::attr(value)
    follow: {links: "img.code::attr(src)", with: [token], page: code}
  code:
    parse: bytes
    follow:
      url: /login/confirm
      body: {form: {token: "${token}", password: "${password}", code: "${ReadBars(body)}"}}
      page: welcome
  welcome:
    assert: {that: exists(css(".logout")), message: the shop refused the login}
