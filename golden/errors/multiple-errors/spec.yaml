start: http://127.0.0.1:8700/
items:
  Tea:
    name: "h1["
    price: {css: .price, type: decimel}
pages:
  shelf:
    folow: a
    emit: Tae
    paginate: {links: a, page: nowhere}
settings:
  download_dely: 1
