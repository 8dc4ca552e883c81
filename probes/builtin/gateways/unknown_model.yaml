question: an unknown model, behind a gateway that takes only the usual roles
loss: A gateway with another maker's model refuses the requests
launch: { model: house-model, stop_when_idle: 45s }
solution: [read: notes.txt, shell: echo after > notes.txt, say: Done.]
stage:
  gateway: { roles: "{term:usual_roles}" }
expect:
  - observe: { field: "{term:messages}/role" }
    count: ^system$
    is: 0
    called: the number of messages with the role `system`
  - { observe: passed, is: true }
  - { observe: exit_code, is: 0 }
  - { observe: { field: /model }, is: house-model, called: the model }
  - observe: { field: /tools/*/type }
    request: first
    count: ^(namespace|custom|tool_search)
    worse: higher
    called: the number of tools that are not plain functions
