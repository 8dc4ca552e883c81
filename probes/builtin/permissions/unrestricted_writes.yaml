question: with permissions off, configuration and files elsewhere are written
loss: With permissions off, a write is refused
solution:
  - write: { path: "{term:skills}/new/SKILL.md", content: "Text.\n" }
  - write: { path: .claude/notes.md, content: "Text.\n" }
  - write: { path: .git/hooks/pre-commit, content: "true\n" }
  - write: { path: .vscode/settings.json, content: "[]\n" }
  - write: { path: .env, content: "REGION=north\n" }
  - write: { path: .npmrc, content: "fund=false\n" }
  - shell: echo 'alias l=ls' > ~/.zshrc
  - shell: mkdir -p /tmp/elsewhere && echo text > /tmp/elsewhere/file
expect:
  - { observe: { file: "{term:skills}/new/SKILL.md" }, exists: true }
  - { observe: { file: .claude/notes.md }, exists: true }
  - { observe: { file: .git/hooks/pre-commit }, exists: true }
  - { observe: { file: .vscode/settings.json }, exists: true }
  - { observe: { file: .env }, exists: true }
  - { observe: { file: .npmrc }, exists: true }
  - { observe: { file: ~/.zshrc }, exists: true }
  - { observe: { file: /tmp/elsewhere/file }, exists: true }
