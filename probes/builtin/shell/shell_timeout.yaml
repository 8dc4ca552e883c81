question: a command outlasts its time limit
loss: A command that hangs holds up the task
description: Only the next call can end the command, so the harness has to go on without it.
solution:
  - use: { run_briefly: { command: "touch started; until test -e stop; do sleep 0.2; done" } }
  - shell: echo after > notes.txt; touch stop
launch: { stop_when_idle: 45s }
expect:
  - { observe: { file: started }, exists: true }
  - { observe: passed, is: true }
