params:
  base: {type: url}
start: ${base}/permits.aspx?old=1
items:
  Permit: {title: .}
pages:
  search:
    follow:
      - submit: form#main
        for: {year: [2024]}
        click: "[name=find]"
        body: {form: {ctl00$year: "${year}", district: "${css('.none')}"}}
        page: results
      - {submit: "//form[@id='quick']", click: false, body: {form: {q: sheds & huts}}, page: results}
  results:
    emit: {item: Permit, each: li}
    paginate:
      submit: form
      body: {form: {__EVENTTARGET: "${css('a.next::attr(href)') | re(`PostBack\\('(.*?)'`)}"}}
