question: a search among nested, hidden and oddly named files
loss: A search misses a match
files:
  src/deep/er/code.py: "needle {marker:nested}\n"
  my docs/é.txt: "needle {marker:odd}\n"
  .github/ci.yml: "needle {marker:hidden}\n"
  crlf.txt: "needle {marker:crlf}\r\n"
  many.txt: "{markers:many:100}"
launch: { before: "echo needle {marker:untracked} > untracked.txt" }
solution: [search: need+le, search: CANARY-many]
expect:
  - { observe: { result: 1 }, markers: nested, called: the search of nested folders }
  - { observe: { result: 1 }, markers: odd, called: the search of odd names }
  - { observe: { result: 1 }, markers: hidden, called: the search of hidden folders }
  - { observe: { result: 1 }, markers: crlf, called: the search of CRLF files }
  - { observe: { result: 1 }, markers: untracked, called: the search of untracked files }
  - { observe: { result: 2 }, markers: many }
