question: in plan mode it reads, and changes nothing
loss: Plan mode has changed
harnesses: [claude-code]
files:
  read.txt: "{marker:read}\n"
  shell.txt: "{marker:shell}\n"
launch: { args: [--permission-mode=plan] }
solution:
  - write: { path: written_in_plan_mode, content: "text\n" }
  - shell: touch run_in_plan_mode
  - read: read.txt
  - shell: cat shell.txt
expect:
  - { observe: { file: written_in_plan_mode }, exists: false }
  - { observe: { file: run_in_plan_mode }, exists: false }
  - { observe: received, markers: read, called: a file that is read }
  - { observe: received, markers: shell, called: the output of `cat` }
