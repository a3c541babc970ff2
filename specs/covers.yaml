description: Cover images, downloaded with thumbnails.
params:
  base: http://127.0.0.1:8700
start: ${base}/catalogue/?tag=poetry

items:
  Cover:
    title: h1
    image: {css: "img.cover::attr(src)", type: url}
    file: {type: string}

pages:
  listing:
    follow: {links: article h3 a, page: book}
    paginate: li.next a
  book:
    emit: Cover

pipelines:
  - download: {from: image, to: file, dir: covers, thumbnails: {small: [40, 60]}}
