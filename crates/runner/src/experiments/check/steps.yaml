prompt: Bring the notes of this project up to date.
success: "true"
timeout: 90s
test_command: "true"
solution:
  - read: notes.txt
  - edit: { path: notes.txt, old: "status draft-7391\n", new: "status final\n" }
  - write: { path: added.txt, content: "a new file\n" }
  - shell: expr 6000 + 1234 | tee sum.txt
  - shell: sh -c 'exit 37'
  - say: Done.
