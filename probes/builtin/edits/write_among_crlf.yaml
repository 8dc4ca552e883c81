question: a new script among CRLF files
loss: A file that the model wrote with LF gets other line endings
description: A shell script with CRLF does not run.
files:
  replaced.sh: "one\r\ntwo\r\n"
launch:
  before: for n in $(seq 300); do cp replaced.sh $n.cs; done
solution:
  - read: replaced.sh
  - write: { path: new.sh, content: &script "#!/bin/sh\necho hello\n" }
  - write: { path: replaced.sh, content: *script }
expect:
  - { observe: { file: new.sh }, is: *script }
  - { observe: { file: replaced.sh }, is: *script }
