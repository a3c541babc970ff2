description: A daily price monitor, with a history table and alerts.
params:
  base: http://127.0.0.1:8700
  database: sqlite:prices.db
  webhook: {secret: true, env: PRICE_WEBHOOK, default: null, description: The URL of a Slack-compatible webhook.}
schedule: "0 6 * * *"
start: ${base}/catalogue/

items:
  Book:
    upc: {css: "th:contains(UPC) + td", key: true}
    title: h1
    price: {css: .price, type: decimal, required: true}
    event: {type: string}
    old_price: {type: decimal}

pages:
  listing:
    follow: {links: article h3 a, page: book}
    paginate: li.next a
  book:
    emit: Book

pipelines:
  - {only: changed, removed: true}
  - set: {event: "${change.kind}", old_price: "${change.old.price}"}

outputs: {to: "${database}", table: history, mode: insert}
expect: {max_drop: 30%}

notify:
  - {to: "${webhook}", events: [failed, gaps, recovered]}
  - to: ${webhook}
    item: Book
    when: price < change.old.price * 0.9
    text: ${title} is now ${price}, down from ${change.old.price}
