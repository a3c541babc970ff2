params:
  base: {type: url}
start: ${base}/v1/ships
items:
  Ship:
    id: {json: $.id, type: int, key: true}
    name: $.name
    tons: {json: $.tons, type: decimal}
    active: {json: $.active, type: bool}
    flags: {json: $.flags, type: list}
    raw: {json: $.owner, type: json}
    owner: {json: $.owner, fields: {name: $.name, since: {json: $.since, type: date, format: unix_ms}}}
    calls: {each: $.calls, fields: {port: $.port, days: {json: $.days, type: int}}}
    ports: {json: "$.calls[*]", expr: it.port, type: list}
    long_stays: {json: "$.calls[?@.days > 1].port", type: list}
    stays: {each: $.calls, pairs: [$.port, {json: $.days, type: int}]}
    total: ${sum(json("$.calls[*].days"))}
    last_port: ${last(json("$.calls")).port ?? "none"}
    big: ${it.tons > 1000 && "NO" in it.flags}
    link: ${json("$.html") | css("a::attr(href)") | absURL()}
    owner_keys: ${keys(it.owner)}
    fleet: {}
pages:
  ships:
    let: {fleet: $.meta.fleet}
    emit: {item: Ship, each: $.data}
    follow: {links: $.meta.more}
