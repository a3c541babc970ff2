params:
  base: {type: url}
  seeds: {type: list of url, default: ["${base}/seed/1", "${base}/seed/2"]}
  tags: [new, 01]
  area: null
  status: open
  token: {secret: true}
start:
  - ${seeds}
  - for: {town: 'csv("towns.csv")', n: 1..3}
    let: {odd: "${n % 2 == 1}"}
    when: odd
    url: ${base}/t/${town.name}/${segment(town.code)}?n=${n}&c=${town.postcode ?? town.code}
  - for: {day: 'days("2025-02-28", "2025-03-01")', word: 'lines("words.txt")', sea: North Sea}
    url: ${base}/${raw("d?on=")}${day}
    query: {w: "${word}", in: "${sea}"}
  - url: ${base}/query?keep=1&tag=old
    query: {tag: "${tags}", area: "${area}", zip: 01234, "f[${status}]": true}
    headers: {X-Area: "${area}", X-Version: 1.10, Authorization: "Bearer ${token}"}
    cookies: {unit: km}
  - url: ${base}/json
    method: put
    body: {json: {n: 1, rate: 1.10, zip: 01234, quoted: "2", on: true, none: null, tags: "${tags}", text: "n=${1}", "${status}": "${token}"}}
  - {url: "${base}/text", body: {text: "<q>$${${status}}</q>"}}
  - {url: "${base}/form", body: {form: {a: [1, 2], b: "${area}", key: "${token}"}}}
  - url: ${base}/${area}
  - {url: "${base}/seed/1#again"}
pages:
  any:
    follow: {when: url endsWith "/seed/1", url: "/seed/3", query: {status: "${status}", was: "${response.status}"}}
settings:
  user_agent: ${area}
outputs: ${area}
