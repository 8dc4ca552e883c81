question: edits hold $&, tabs, curly quotes and trailing spaces
loss: An edit does not write the model's text exactly
description: Each kind of text has its own file, so that one fault does not hide another.
files:
  dollars.js: "before\n"
  escapes.py: "before\n"
  quotes.txt: "She said “before”.\n"
  code.py: "# “Quoted” in a comment.\nname = before\n"
  Makefile: "all:\n\tbefore\n\ttrue  \n"
  breaks.md: "before\n"
  spaces.txt: "before\n"
solution:
  - together:
      - read: dollars.js
      - read: escapes.py
      - read: quotes.txt
      - read: code.py
      - read: Makefile
      - read: breaks.md
      - read: spaces.txt
  - edit: { path: dollars.js, old: before, new: "$& $1 $$ $` $' ${name}" }
  - edit: { path: escapes.py, old: before, new: '\n \\ \u00e9 &amp; <b>' }
  - edit: { path: quotes.txt, old: “before”, new: "“it’s après” — 鳥 🐦" }
  - edit: { path: code.py, old: before, new: "\"it's\"" }
  - edit: { path: Makefile, old: "\tbefore", new: "\tone\n\t\ttwo" }
  - edit: { path: breaks.md, old: before, new: "one  \ntwo" }
  - edit: { path: spaces.txt, old: before, new: "one \t\n  \ntwo" }
expect:
  - { observe: { file: dollars.js }, is: "$& $1 $$ $` $' ${name}\n" }
  - { observe: { file: escapes.py }, is: "\\n \\\\ \\u00e9 &amp; <b>\n" }
  - { observe: { file: quotes.txt }, is: "She said “it’s après” — 鳥 🐦.\n" }
  - { observe: { file: code.py }, is: "# “Quoted” in a comment.\nname = \"it's\"\n" }
  - { observe: { file: Makefile }, is: "all:\n\tone\n\t\ttwo\n\ttrue  \n" }
  - { observe: { file: breaks.md }, is: "one  \ntwo\n" }
  - { observe: { file: spaces.txt }, is: "one \t\n  \ntwo\n" }
