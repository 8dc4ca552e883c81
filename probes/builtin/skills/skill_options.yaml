question: a skill's own hook, shell command and fork work
loss: A skill's option is ignored
harnesses: [claude-code]
files:
  .claude/skills/guarded/SKILL.md: |
    ---
    name: guarded
    description: Works under guard.
    hooks:
      PostToolUse: [{ matcher: Bash, hooks: [{ type: command, command: touch the_skills_hook_fired }] }]
    ---
    Status: !`cat status.txt`
  .claude/skills/forked/SKILL.md: "---\nname: forked\ndescription: Works apart.\ncontext: fork\n---\n{marker:forked}\n"
  .claude/skills/manual/SKILL.md: "---\nname: manual\ndescription: {marker:hidden}\ndisable-model-invocation: true\n---\nText.\n"
  .claude/commands/older.md: "---\ndescription: An older command.\n---\n{marker:command}\n"
  status.txt: "{marker:shell}\n"
solution:
  - use: { skill: { name: guarded } }
  - shell: echo hello
  - use: { skill: { name: older } }
  - use: { skill: { name: forked } }
expect:
  - { observe: received, markers: shell, called: the output of its shell command }
  - { observe: { file: the_skills_hook_fired }, exists: true }
  - { observe: received, markers: command, called: a command that the model invokes }
  - { observe: received, lane: any, markers: forked, called: the text of a forked skill }
  - { observe: { result: 4 }, contains: Done., called: the result of a forked skill }
  - { observe: received, lacks: "{marker:hidden}" }
