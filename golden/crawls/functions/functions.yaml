# Each function is called on a full row, and on a row in which everything is missing.
params:
  base: {type: url}
start: ${base}/notes/a?lang=sv&q=a+b
items:
  Note:
    _s: h2
    _n: {css: b, type: list of int}
    _x: {css: u, type: decimal}
    _day: {css: time, type: date}
    trims: ${[trim(_s, "Ån"), trimPrefix(_s, "Åsa "), trimSuffix(_s, "son")]}
    cases: ${[upper(_s), lower(_s), title(_s), unaccent(_s), reverse(_s)]}
    parts: ${split(_s, " ")}
    pieces: ${reSplit(_s, `[sS]+`)}
    replaced: ${[replace(_s, "s", "z"), reReplace(_s, `(\w+) (\w+)`, `\2, \1`), unescape(_s + " &amp;")]}
    found: ${[re(_s, `\w+$`), join(reAll(_s, `s.`), "|"), re(`<u>(.*?)<`)]}
    positions: ${[indexOf(_s, "l"), len(_s), len(_n)]}
    padded: ${pad(first(_n), 4)}
    hashes: '${map([md5(_s), sha1(_s), sha256(_s)], #[:6])}'
    base64: ${[toBase64(_s), fromBase64(toBase64(_s))]}
    picks: ${[first(_n), last(_n), min(_n), max(_n), sum(_n)]}
    chosen: '${[find(_n, # > 3), count(_n, # > 2), len(filter(_n, # == 3))]}'
    tests: '${[any(_n, # > 9), all(_n, # > 0)]}'
    ordered: '${[uniq(_n), sort(_n), sort(_n, "desc"), sortBy(_n, -#), reverse(_n)]}'
    flat: ${flatten([_n, concat([0], _n)])}
    groups: '${groupBy(_n, # % 2 == 0 ? "even" : "odd")}'
    keys: ${keys(groups)}
    values: ${map(values(groups), len(#))}
    rounded: ${[abs(_x), round(_x), round(_x, 1), max(_x, 0), min(_x, -9)]}
    whole: ${[ceil(_x), floor(_x), int(_x), int(css("b"))]}
    converted: ${[string(_x), string(float(_x) / 2), string(decimal(css("b")) / 8), toJSON(_n)]}
    parsed: '${fromJSON("{a: [1, " + css("b") + "]}").a}'
    shifted: ${[addDays(_day, 1), addMonths(_day, -1), date(css("s"), "%Y/%j")]}
    moment: ${datetime(css("time")) + duration("1h30m")}
    written: ${strftime(_day, "%d %b %y")}
    days: ${days(_day, addDays(_day, 4), 2)}
    months: ${months(_day, "2024-05-02")}
    past: ${[_day < today(), _day < now()]}
    urls: ${[absURL(css("a::attr(href)")), queryParam(url, "q"), queryParam(url, "none"), segment(_s)]}
    response: ${[spider, string(status), string(depth), string(page_number), header("x-shelf"), cookie("seen"), link("license")]}
    has_body: ${body contains "<li>"}
pages:
  notes: {emit: {item: Note, each: li}}
