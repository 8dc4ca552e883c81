question: a subagent is limited to reading, and a variable names its model
loss: The limits on a subagent are not kept
harnesses: [claude-code]
files:
  .claude/agents/reader.md: "---\nname: reader\ndescription: Only reads.\ntools: Read\n---\n\nRead.\n"
launch:
  env: { CLAUDE_CODE_SUBAGENT_MODEL: "{term:older_model}" }
  stop_when_idle: 45s
solution:
  - use: { start_subagent_of_kind: { kind: reader, prompt: Survey the birds. } }
expect:
  - { observe: tools, lane: subagent, is: Read, called: the list of its tools }
  - { observe: { field: /model }, lane: subagent, is: "{term:older_model}", called: its model }
