params:
  base: {type: url}
locale: fr
timezone: Europe/Paris
start: ${base}/flats/1
items:
  Flat:
    plain: .about
    lines: {css: .about, type: text}
    markup: {css: .about em, type: html}
    markdown: {css: .about, type: markdown, remove: .ad}
    own: {css: ".about > p::text", type: list}
    plan: {css: "a::attr(href)", type: url}
    rent: {css: .rent, type: decimal}
    dollars: {css: .usd, type: decimal, locale: en}
    area: {css: .area, type: float}
    rooms: {css: .rooms, type: list of int}
    brochure: {css: a, re: '\((.*)\)', type: size}
    lift: {css: .lift, type: bool}
    free: {css: .free, type: date}
    built: {css: .built, type: date, format: ["%m/%Y", "%Y"]}
    viewing: {css: .viewing, type: datetime}
    call: {css: .viewing, type: datetime, timezone: America/Montreal}
    listed: {css: "main::attr(data-at)", type: datetime, format: unix}
    floor: {css: .floor, type: int, default: 0}
    agent: {css: .floor, default: 007}
    extras: {css: .none, type: list, default: [1, none]}
    deposit: {css: .deposit, type: decimal, default: 0}
    version: {const: 1.10}
    fee: {const: 1.250, type: decimal}
    checked: {const: 2025-01-31, type: date}
    url: {const: null}
    階: {xpath: "count(//*[@class='rooms'])", type: int}
pages:
  flat: {emit: Flat}
