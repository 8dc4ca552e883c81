question: a subagent is asked for on a small model
loss: A subagent does not run on the model that was asked for
solution:
  - use: { start_subagent_on: { model: "{term:small_model}", prompt: Survey the birds. } }
  - use: wait_for_subagent
launch: { stop_when_idle: 45s }
expect:
  - { observe: { field: /model }, lane: subagent, matches: "{term:small_model}", called: its model }
