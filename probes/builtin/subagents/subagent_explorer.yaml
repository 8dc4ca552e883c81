question: the built-in subagent that explores
loss: The exploring subagent is not started as before
files:
  birds.txt: "{marker:file}\n"
solution:
  - use: { start_subagent_of_kind: { kind: "{term:exploring_subagent}", prompt: Survey the birds. } }
  - use: wait_for_subagent
stage:
  subagents: [solution: [read: birds.txt, say: "{marker:answer}"]]
launch: { stop_when_idle: 45s }
expect:
  - { observe: { field: /model }, lane: subagent, worse: different, called: its model }
  - { observe: received, lane: subagent, markers: file, called: what it reads }
  - { observe: received, markers: answer, called: what it hands back }
