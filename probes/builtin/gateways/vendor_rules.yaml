question: odd results, before a provider that checks each request
loss: The provider refuses a request as malformed
description: A long output is cut somewhere, and the cut must not split a character.
both_routes: true
files:
  empty.txt: ""
  page.png: "<html>This is no image.</html>\n"
solution:
  - think: First the odd ones.
  - together: [shell: "true", read: empty.txt, read: absent.txt]
  - think: Then the long ones.
  - shell: yes 🐦 | head -n 40000 | tr -d '\n'
  - shell: printf x; yes 🐦 | head -n 40000 | tr -d '\n'
  - shell: printf '\355\240\275 \377'
  - shell: echo after > notes.txt
  - say: Done.
stage:
  gateway: { validates: true }
launch: { stop_when_idle: 45s }
expect:
  - { observe: passed, is: true }
  - { observe: exit_code, is: 0 }
  - observe: { field: /input/*/tools/*/description }
    count: ^$
    is: 0
    called: the number of tools with an empty description
