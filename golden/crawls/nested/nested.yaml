params:
  base: {type: url}
start: ${base}/
items:
  Hut:
    id: {xpath: "@id", key: true}
    name: {css: h2, required: true}
    warning: + .warning
    region: (//h1)
    place: {css: .place, fields: {lat: {xpath: "@data-lat", type: float}, label: "${name} (${lat})"}}
    beds:
      each: li
      type: list
      fields:
        kind: b
        _night: {css: i, type: decimal}
        week: ${_night * 7}
        perks: {each: u, fields: {perk: .}}
    cheapest: ${min(map(beds, .week))}
    facts: {each: table > tr, pairs: [th, {css: td, type: int}]}
    spec: {each: dt, pairs: [., "./following-sibling::dd[1]"]}
    height: ${facts.Height}
    source: {}
    note: null
  Tariff:
    season: ${it.Season}
    price: {expr: "it['Per night']", type: decimal}
pages:
  huts:
    let: {source: title}
    emit:
      - {item: Hut, each: section, let: {note: small}, when: not exists(css(".closed"))}
      - {item: Hut, each: section.old, fields: {id: "old-${xpath('@id')}", source: {const: archive}, region: null}}
      - {item: Tariff, each: '${table("#tariffs")}', when: season != "Winter"}
