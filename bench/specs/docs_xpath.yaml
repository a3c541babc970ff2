extends: docs.yaml
items:
  Page:
    title: //title
    h1: //h1
    sections: //h2 | //h3
    code: //div//pre
