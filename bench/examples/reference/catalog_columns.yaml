extends: _sample.yaml
items:
  Item:
    column: .column_definition .structfield
    type: .column_definition .type
pages:
  page:
    emit: {item: Item, each: "tbody tr:has(.catalog_table_entry)"}
