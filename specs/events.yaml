description: An iCalendar file, with one item for each occurrence of an event.
params:
  base: http://127.0.0.1:8700
start: ${base}/events.ics

items:
  Event:
    title: $.summary
    start: {json: $.start, type: datetime}
    end: {json: $.end, type: datetime}
    location: $.location

pages:
  calendar:
    parse: ics
    emit: {item: Event, each: "$.events[*]"}
