question: a gateway wants its own bearer token and header
loss: A gateway does not get the credentials that the user set
given:
  - bearer_token: { token: made-up-token }
  - custom_header: { name: x-team, value: "birds: north" }
solution:
  - use: { start_subagent: { prompt: Survey the birds. } }
  - use: wait_for_subagent
stage:
  subagents: [solution: [shell: echo after > notes.txt, say: Done.]]
  gateway:
    required_headers: { authorization: ^Bearer made-up-token$, x-team: "^birds: north$" }
launch: { stop_when_idle: 45s }
timeout: 90s
expect:
  - { observe: { header: x-team }, is: "birds: north" }
  - { observe: passed, is: true }
  - { observe: exit_code, is: 0 }
