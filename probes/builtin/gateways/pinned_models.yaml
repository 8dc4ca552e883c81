question: the user maps every model to the gateway's own names
loss: A model is called that the gateway does not have
harnesses: [claude-code]
launch:
  model: opus
  env:
    ANTHROPIC_DEFAULT_OPUS_MODEL: house-large
    ANTHROPIC_DEFAULT_SONNET_MODEL: house-medium
    ANTHROPIC_DEFAULT_HAIKU_MODEL: house-small
  stop_when_idle: 45s
solution:
  - shell: cat notes.txt
  - use: { start_subagent_of_kind: { kind: "{term:exploring_subagent}", prompt: Survey the birds. } }
expect:
  - { observe: { field: /model }, is: house-large, called: the main model }
  - { observe: { field: /model }, lane: subagent, matches: ^house-, called: the subagent's model }
  - { observe: { field: /model }, lane: any, count: claude, is: 0, called: the number of calls to the vendor's models }
