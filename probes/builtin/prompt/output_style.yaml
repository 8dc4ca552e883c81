question: an output style and a file that the prompt mentions arrive
loss: Text that the user chose does not arrive
harnesses: [claude-code]
prompt: Follow @docs/plan.md and bring the notes up to date.
files:
  docs/plan.md: "{markers:mentioned:100}"
  .claude/output-styles/terse.md: "---\nname: terse\ndescription: Few words\n---\n{markers:style:20}"
launch:
  files: { .claude/settings.json: { outputStyle: terse } }
expect:
  - { observe: received, request: last, markers: style, called: the output style }
  - { observe: received, request: first, markers: mentioned, called: the mentioned file }
