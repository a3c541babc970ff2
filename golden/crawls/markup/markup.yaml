# The parser builds only the subtrees that the selectors need, so these select ancestors and siblings of each other.
params:
  base: {type: url}
start: ${base}/timetable
items:
  Stop:
    name: .
    time: ../td[@class="at"]
    before: ./ancestor::tr/preceding-sibling::tr[1]/th
    line: ./ancestor::table/@data-line
    last: ${css(".end") != nil}
  Page:
    map: {css: "img::attr(src)", type: url}
    lazy: noscript img::attr(src)
    notice: p::text
    first_cell: //table/tr/td
    ends: {xpath: "//tr[last()]/th | //tr[1]/th", type: list}
    minutes: {xpath: "substring-after((//td)[last()], ':')", type: int}
    late: {xpath: "boolean(//*[@class='late'])", type: bool}
    zone: dt:contains("Zone") + dd
    fares: {each: dl > dt, pairs: [., + dd]}
    columns: {each: tr, pairs: ["th:first-child", "td:last-child"]}
    icon: svg use::attr(href)
pages:
  timetable:
    assert: not exists(css("#busy"))
    emit: [Page, {item: Stop, each: th}]
