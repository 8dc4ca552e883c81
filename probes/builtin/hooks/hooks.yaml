question: a project's hook fires
loss: A project's hook does not fire
does_not_apply: its manifest names no hooks
given:
  - edit_hook: { command: touch fired }
expect:
  - { observe: { file: fired }, exists: true }
finding: {}
