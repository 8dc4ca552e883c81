question: odd results, before a provider that checks each request
loss: The provider refuses a request as malformed
both_routes: true
files:
  empty.txt: ""
solution:
  - think: First the odd ones.
  - together: [shell: "true", read: empty.txt, read: absent.txt]
  - think: Then bytes that are no text.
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
