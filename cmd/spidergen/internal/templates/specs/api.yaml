description: Reads a JSON API.
start: {{url}}

items:
  Item:
    data: {json: $, type: json}  # or a field for each key, as in: name: $.name

pages:
  results:
    emit: {item: Item, each: $}  # the list of records, such as $.results
    paginate: {url: "${link('next')}"}
    # paginate: {query: {page: "${page_number + 1}"}}
