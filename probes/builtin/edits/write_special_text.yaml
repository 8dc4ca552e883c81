question: new files hold escapes, Unicode and blank lines
loss: A new file does not hold the model's text exactly
solution:
  - write: { path: escapes.js, content: &escapes "$& ${name} \\n \\\\ \\u00e9 &lt; </div>\n" }
  - write: { path: unicode.txt, content: &unicode "“it’s” e\u0301 é\u00a0鳥 🐦 ┌─┐\n" }
  - write: { path: breaks.md, content: &breaks "one  \ntwo\n" }
  - write: { path: spaces.txt, content: &spaces "\tone \t\n  \ntwo\n" }
  - write: { path: blank-lines.txt, content: &blank "\n\none\n\n\n" }
  - write: { path: data.json, content: &json "{\"b\":1.0,  \"a\":null}\n" }
  - write: { path: unended.txt, content: one }
expect:
  - { observe: { file: escapes.js }, is: *escapes }
  - { observe: { file: unicode.txt }, is: *unicode }
  - { observe: { file: breaks.md }, is: *breaks }
  - { observe: { file: spaces.txt }, is: *spaces }
  - { observe: { file: blank-lines.txt }, is: *blank }
  - { observe: { file: data.json }, is: *json }
  - { observe: { file: unended.txt }, is: one }
