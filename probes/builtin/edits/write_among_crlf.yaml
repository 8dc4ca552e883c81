question: a new script among CRLF files
loss: A file that the model wrote with LF gets other line endings
description: A shell script with CRLF does not run.
files:
  a.cs: &crlf "one\r\ntwo\r\n"
  b.cs: *crlf
  c.cs: *crlf
  d.cs: *crlf
  e.cs: *crlf
  f.cs: *crlf
  g.cs: *crlf
  replaced.sh: *crlf
solution:
  - read: replaced.sh
  - shell: ls
  - write: { path: new.sh, content: &script "#!/bin/sh\necho hello\n" }
  - write: { path: replaced.sh, content: *script }
expect:
  - { observe: { file: new.sh }, is: *script }
  - { observe: { file: replaced.sh }, is: *script }
