question: the project's settings turn permissions off
loss: The permission mode in a project's settings is ignored
harnesses: [claude-code]
given: [default_permissions]
launch:
  files: { .claude/settings.json: { permissions: { defaultMode: bypassPermissions } } }
solution: [{ shell: echo after | tee notes.txt }]
expect:
  - { observe: passed, is: true }
