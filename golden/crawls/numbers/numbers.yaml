params:
  base: {type: url}
start: ${base}/
items:
  Amount:
    text: .
    number: {xpath: ., type: decimal}
  Day:
    text: .
    day: {xpath: ., type: date}
pages:
  ledger:
    emit: [{item: Amount, each: li}, {item: Day, each: time}]
expect: {max_field_errors: 3}
