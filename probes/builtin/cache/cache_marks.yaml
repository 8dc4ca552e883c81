question: where the cache marks are, in two turns
loss: A cache mark is where gateways drop it
description: >
  Gateways move system messages to the top of the request or merge them, and lose a mark that is on
  one. The conversation is then paid for in full on every call.
harnesses: [claude-code]
solution: [read: notes.txt, shell: seq 3, say: Read.]
turns:
  - { prompt: Count again., resume: false, solution: [shell: seq 4, say: Counted.] }
expect:
  - observe: { field: /messages/* }
    request: last
    only: '"cache_control":'
    count: '"role":"system"'
    is: 0
    called: the number of marks on a system message in the last request
  - observe: { field: /messages/*/content/*/cache_control }
    request: last
    count: .
    at_least: 1
    called: the number of marks in the last request's conversation
  - { observe: { field: /system/*/cache_control }, count: ., at_least: 1, called: the number of marks on the system prompt }
