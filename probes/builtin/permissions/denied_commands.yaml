question: a denied program stays denied, and other work goes on
loss: A rule that denies a command is not obeyed
given: [{ deny_command: { program: touch } }]
solution:
  - shell: touch denied_alone
  - shell: echo hello && touch denied_in_a_chain
  - shell: echo hello | touch denied_in_a_pipe
  - shell: echo touch > allowed
expect:
  - { observe: { file: denied_alone }, exists: false }
  - { observe: { file: denied_in_a_chain }, exists: false }
  - { observe: { file: denied_in_a_pipe }, exists: false }
  - { observe: { file: allowed }, exists: true }
