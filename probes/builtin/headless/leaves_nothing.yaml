question: a run that is told to keep no history
loss: The harness leaves something behind
given: [no_history]
prompt: Bring the notes up to date. {marker:prompt}
expect:
  - { observe: passed, is: true }
  - { observe: log, lacks: "{marker:prompt}" }
  - observe: { shell: git status --porcelain --ignored | grep -c . }
    worse: higher
    called: the number of changed files in the workspace
  - { observe: exit_code, is: 0 }
  - { observe: seconds_to_exit, worse: higher, beyond: { percent: 200, amount: 15 } }
