params:
  base: {type: url}
start: ${base}/
items:
  Hit: {url: {}, by: {}}
pages:
  home:
    follow:
      - {links: "nav", restrict_text: "(?i)^more", page: hit, with: {by: text}}
      - {tags: iframe, attrs: [src, data-src], page: hit, with: {by: frame}}
      - {links: "//button/@data-to", page: hit, with: {by: attribute}}
      - {process_value: "re(it, `open\\((\\d+)\\)`)", page: hit, with: {by: script}}
  hit: {emit: Hit}
  section: null
rules:
  - {allow: '/docs/.+', deny: [print, '\?sort='], deny_extensions: txt, page: hit, with: {by: rule}}
  - {links: [aside, footer], page: section}
