start:
  - {url: "http://127.0.0.1/", with: {aisle: 1}}
items:
  Tea: {aisle: "${aisle}", row: {}}
pages:
  shelf:
    follow:
      - {links: a.one, page: tea, with: {aisle: "${aisle}", row: 1}}
      - {links: a.two, page: tea, with: [aisle]}
      - {links: a.three, page: tea, with: {aisle: north, row: 2}}
      - {links: a.four, page: tea, with: [aisle, rwo]}
      - {links: a.five, page: tea, with: {aisle: 2, row: 1, title: "h1::text"}}
      - a.next
  tea: {emit: Tea}
  orphan:
    follow: {links: a, page: behind_orphan}
  behind_orphan: {}
