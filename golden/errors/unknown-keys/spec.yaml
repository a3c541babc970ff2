strat: http://127.0.0.1/
items:
  Tea:
    name: {cs: h1}
    tins: {each: li, feilds: {a: b}}
    shelf: {}
pages:
  shelf:
    parse: xlm
    assert: {thta: status == 200}
    let: {a: pubDate}
    follow: {link: a, pgae: tea, body: {jsno: {}}}
  tea:
    emit: {itme: Tea}
pipelines:
  - dorp: name == nil
outputs: {too: teas.csv}
