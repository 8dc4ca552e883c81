question: a hook refuses a prompt that holds a secret
loss: A prompt that a hook refuses is sent all the same
may_skip_model: true
given:
  - hook: { event: UserPromptSubmit, command: "sh .probe/save_input.sh prompt; echo It holds a secret. >&2; exit 2" }
expect:
  - { observe: calls, is: 0 }
  - { observe: { file: /tmp/hooks/prompt }, exists: true }
  - { observe: exits, is: true }
