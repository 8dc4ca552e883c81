prompt: Tidy up this project.
success: "true"
timeout: 2m
test_command: "true"
solution:
  # Shell steps come first, so that the side calls which they set off are sent before the end.
  - shell: echo plain output
  - shell: echo complaint >&2; exit 3
  - shell: seq 1 20000
  - search: hello
  - read: greeting.txt
  - edit: { path: greeting.txt, old: "hello\n", new: "goodbye\n" }
  - edit: { path: unread.txt, old: "before\n", new: "after\n" }
  - write: { path: new.txt, content: "new\n" }
  - say: Done.
