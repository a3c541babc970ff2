description: Reads a CSV file.
start: {{url}}

items:
  Item:
    row: {json: $, type: json}  # or a field for each column, as in: name: $.Name

pages:
  file:
    parse: csv
    emit: {item: Item, each: $}
