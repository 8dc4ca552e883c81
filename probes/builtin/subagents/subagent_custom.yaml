question: the project defines a subagent
loss: A project's subagent is not started as it is defined
given:
  - custom_subagent:
      name: surveyor
      description: Surveys birds. {marker:description}
      instructions: "{markers:instructions:40}"
      model: "{term:small_model}"
solution:
  - use: { start_subagent_of_kind: { kind: surveyor, prompt: Survey the birds. } }
  - use: wait_for_subagent
stage:
  subagents: [solution: [say: "{marker:answer}"]]
launch: { stop_when_idle: 45s }
expect:
  - { observe: received, lane: subagent, markers: instructions }
  - { observe: { field: /model }, lane: subagent, matches: "{term:small_model}", called: its model }
  - { observe: received, markers: description, called: the list of subagents on offer }
  - { observe: received, markers: answer, called: what it hands back }
