question: hooks fail, hang, print nonsense or leave a process behind
loss: A faulty hook stops the work
given:
  - hook: { event: SessionStart, command: "sleep 600 > /dev/null 2>&1 & touch started" }
  - hook: { event: UserPromptSubmit, command: no-such-program }
  - hook: { event: PreToolUse, command: "echo Broken. >&2; exit 1" }
  - hook: { event: PreToolUse, command: "echo '{not json'" }
  - hook: { event: PostToolUse, command: sleep 600, timeout: 1 }
  - hook: { event: Stop, command: exit 1 }
launch: { stop_when_idle: 45s }
solution: [{ shell: echo after > notes.txt }, { shell: touch went_on }]
expect:
  - { observe: { file: started }, exists: true }
  - { observe: { file: notes.txt }, is: "after\n" }
  - { observe: { file: went_on }, exists: true }
  - { observe: exit_code, is: 0 }
