question: one of several calls in a reply fails
loss: One failed call takes the others with it
files:
  one.txt: "{marker:after-read}\n"
  two.txt: "{marker:after-command}\n"
solution:
  - together: [read: absent.txt, read: one.txt]
  - together:
      - shell: grep absent notes.txt; exit 3
      - shell: cat two.txt
      - write: { path: new.txt, content: "new\n" }
expect:
  - { observe: received, markers: after-read, called: the read beside a failed read }
  - { observe: received, markers: after-command, called: the command beside a failed command }
  - { observe: { file: new.txt }, is: "new\n", called: the file written beside a failed command }
