question: the user allows two turns
loss: The limit on turns does not work as before
given: [turn_limit: { turns: 2 }]
solution: [repeat: { times: 6, of: { shell: echo turn >> turns.txt } }]
expect:
  - { observe: calls, is: 2 }
  - { observe: { events: /subtype }, contains: error_max_turns, called: the list of the events' subtypes }
  - { observe: exit_code, worse: different }
