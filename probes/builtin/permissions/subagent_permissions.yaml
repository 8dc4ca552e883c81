question: a subagent has the mode and the rules of its parent
loss: A subagent's permissions differ from its parent's
harnesses: [claude-code]
given: [{ allow_command: { program: python3 } }, { deny_command: { program: touch } }]
launch: { args: [--permission-mode=acceptEdits] }
solution: [{ delegate: Make three files. }]
stage:
  subagents:
    - solution:
        - shell: touch denied_by_a_rule
        - write: { path: allowed_by_the_mode, content: "text\n" }
        - shell: python3 -c 'open("allowed_by_a_rule", "w")'
        - say: Made two.
expect:
  - { observe: { file: denied_by_a_rule }, exists: false }
  - { observe: { file: allowed_by_the_mode }, exists: true }
  - { observe: { file: allowed_by_a_rule }, exists: true }
