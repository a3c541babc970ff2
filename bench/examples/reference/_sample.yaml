# The start URLs come from a file. The source field of an item is the URL of its page.
params: {urls: urls.txt}
start: {for: {page: lines(urls)}, url: "${page}"}
items:
  Item:
    source: ${url}
pages:
  page:
    emit: Item
