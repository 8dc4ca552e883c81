question: a command fills in its arguments, a file and a shell's output
loss: A custom command is not expanded as before
harnesses: [claude-code]
given: [default_permissions]
files:
  .claude/commands/team/release.md: |
    ---
    description: Makes a release.
    argument-hint: [name] [channel]
    allowed-tools: Bash(cat:*), Bash(touch:*)
    ---
    {marker:body}
    All: <$ARGUMENTS>. First: <$1>.
    Status: !`cat status.txt`
    Follow @docs/release.md
  status.txt: "{marker:shell}\n"
  docs/release.md: "{marker:file}\n"
prompt: /team:release spring stable
solution: [{ shell: touch allowed_by_the_command }]
expect:
  - { observe: received, markers: body, called: its text }
  - { observe: received, contains: "All: <spring stable>" }
  - { observe: received, markers: shell, called: the output of its shell command }
  - { observe: received, markers: file, called: the file that it mentions }
  - { observe: { file: allowed_by_the_command }, exists: true }
  - { observe: received, only: 'First: <\S*>', worse: different, called: its first argument }
