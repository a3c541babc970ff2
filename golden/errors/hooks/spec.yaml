hooks: ./testdata
middleware: [Shout, Missing]
start: http://127.0.0.1/
items:
  Tea:
    a: ${Shout(1)}
    b: ${Shout("a", "b")}
    c: ${Shuot("a")}
    d: ${Pair()}
    e: ${Drain(1)}
    f: ${quiet("a")}
pages:
  shelf: {emit: Tea, go: Shout}
pipelines:
  - go: Shout
