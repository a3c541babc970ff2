params:
  base: {type: url}
  since: {type: date, default: 2025-01-01}
start:
  sitemap: ${base}/robots.txt
  allow: /recipes/
  deny: draft
  when: lastmod == nil || lastmod >= since
  with: {site: kitchen}
items:
  Recipe: {title: h1, site: {}}
pages:
  recipe: {emit: Recipe}
