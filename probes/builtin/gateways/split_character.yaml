question: a long output of emoji is cut
loss: A cut through a character makes the provider refuse the request
description: The two outputs are one character apart, so that one of the cuts falls inside a pair.
solution:
  - shell: yes 🐦 | head -n 40000 | tr -d '\n'
  - shell: printf x; yes 🐦 | head -n 40000 | tr -d '\n'
  - shell: echo after > notes.txt
stage:
  gateway: { validates: true }
launch: { stop_when_idle: 45s }
expect:
  - { observe: passed, is: true }
