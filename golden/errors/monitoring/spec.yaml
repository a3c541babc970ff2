schedule: daily
start: http://shop.test/
items:
  Tea:
    name: {css: h1, key: true}
    price: {css: .price, type: decimal}
    event: {type: string}
pages:
  tea:
    emit: Tea
    paginate: {links: a.next, until: known}
pipelines:
  - set: {event: "${change.kind}"}
  - {only: new, removed: true}
  - {only: changed, removed: true}
  - drop: change.old.prize > price
  - drop: change.new == nil
outputs: {to: teas.csv, mode: insert}
expect: {max_drop: 0%}
notify:
  - {to: hooks.test/a, events: [faild]}
  - {to: "https://hooks.test/${name}", when: price > 1}
  - {to: https://hooks.test/, item: Tea, events: failed}
  - {item: Tea}
