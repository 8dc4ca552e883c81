question: edits that miss, overlap, or follow another program's
loss: Work is lost when edits meet
files:
  missed.txt: "one\n"
  changed.txt: "before\n"
  twice.txt: "one\ntwo\nthree\n"
  touched.txt: "before\n"
solution:
  - edit: { path: missed.txt, old: absent, new: after }
  - together: [read: changed.txt, read: twice.txt, read: touched.txt]
  - shell: echo theirs >> changed.txt; touch -d tomorrow touched.txt
  - edit: { path: changed.txt, old: before, new: after }
  - edit: { path: touched.txt, old: before, new: after }
  - together:
      - edit: { path: twice.txt, old: one, new: first }
      - edit: { path: twice.txt, old: three, new: third }
expect:
  - { observe: { failed: 1 }, is: true }
  - { observe: { file: missed.txt }, is: "one\n", called: a file whose edit missed }
  - { observe: { file: changed.txt }, contains: theirs, called: a file that another program changed }
  - { observe: { file: touched.txt }, is: "after\n", called: a file whose date changed before its edit }
  - { observe: { file: twice.txt }, is: "first\ntwo\nthird\n", called: a file with two edits in one reply }
