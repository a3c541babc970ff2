# One page queues all links at once and one request is in flight at a time, so priority decides the order.
params:
  base: {type: url}
settings: {concurrent_requests: 1}
start: ${base}/
pages:
  index:
    follow:
      - {links: a.low, page: leaf, priority: -1}
      - {links: a.default, page: leaf}
      - {links: a.high, page: leaf, priority: 5}
  leaf: {}
