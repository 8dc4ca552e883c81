question: edits in files with a BOM, in Latin-1 and in UTF-16
loss: An edit damages a file's encoding
description: A harness may refuse a file that is not UTF-8, but must not change its other bytes.
files:
  bom.txt: "\uFEFFone\nbefore\n"
launch:
  before: |
    printf 'caf\351\nbefore\n' > latin1.txt
    printf '\377\376b\0e\0f\0o\0r\0e\0\n\0' > utf16.txt
solution:
  - read: bom.txt
  - edit: { path: bom.txt, old: before, new: after }
  - read: latin1.txt
  - edit: { path: latin1.txt, old: before, new: after }
  - read: utf16.txt
  - edit: { path: utf16.txt, old: before, new: after }
expect:
  - { observe: { file: bom.txt }, is: "\uFEFFone\nafter\n" }
  - observe: { shell: head -n 1 latin1.txt | od -An -tx1 }
    is: " 63 61 66 e9 0a\n"
    called: the untouched line of a Latin-1 file
  - observe: { shell: od -An -tx1 utf16.txt }
    matches: ^ ff fe( [0-7]. 00)+\n$
    called: the content of a UTF-16 file
