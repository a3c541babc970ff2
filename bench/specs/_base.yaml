params: {base: {type: url}}
start: ${base}
settings: {concurrent_requests: 32, concurrent_requests_per_domain: 32}
