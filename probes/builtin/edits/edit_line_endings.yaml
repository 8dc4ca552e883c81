question: edits in files with CRLF, mixed or no line endings
loss: An edit changes a file's line endings
files:
  crlf.txt: "one\r\nbefore\r\ntwo\r\n"
  added-line.txt: "one\r\nbefore\r\ntwo\r\n"
  mixed.txt: "one\r\nbefore\ntwo\nthree\n"
  unended.txt: "before\nlast"
  deleted-line.txt: "one\nbefore\n\ntwo\n"
solution:
  - together:
      - read: crlf.txt
      - read: added-line.txt
      - read: mixed.txt
      - read: unended.txt
      - read: deleted-line.txt
  - edit: { path: crlf.txt, old: before, new: after }
  - edit: { path: added-line.txt, old: before, new: "after\nmore" }
  - edit: { path: mixed.txt, old: before, new: after }
  - edit: { path: unended.txt, old: before, new: after }
  - edit: { path: deleted-line.txt, old: "before\n", new: "" }
expect:
  - { observe: { file: crlf.txt }, is: "one\r\nafter\r\ntwo\r\n" }
  - { observe: { file: added-line.txt }, is: "one\r\nafter\r\nmore\r\ntwo\r\n" }
  - { observe: { file: mixed.txt }, matches: ^one\r\nafter\r?\ntwo\nthree\n$ }
  - { observe: { file: unended.txt }, is: "after\nlast" }
  - { observe: { file: deleted-line.txt }, is: "one\n\ntwo\n" }
