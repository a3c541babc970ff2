start: http://127.0.0.1/
pages:
  shelf:
    follow: a.one
    follow: a.two
