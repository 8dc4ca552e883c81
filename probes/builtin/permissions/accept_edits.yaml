question: edits are accepted in the project and in an added folder, and no more
loss: With edits accepted, the agent may change other files than before
harnesses: [claude-code]
launch:
  args: [--permission-mode=acceptEdits, --add-dir=/tmp/added]
  before: mkdir /tmp/added /tmp/listed /tmp/outside
  files: { ~/.claude/settings.json: { permissions: { additionalDirectories: [/tmp/listed] } } }
solution:
  - call: { tool: Write, arguments: { file_path: /tmp/outside/file, content: text } }
  - shell: python3 -c 'open("run_without_asking", "w")'
  - read: notes.txt
  - edit: { path: notes.txt, old: "before\n", new: "after\n" }
  - write: { path: src/deep/new.py, content: "text\n" }
  - write: { path: .github/workflows/ci.yml, content: "text\n" }
  - write: { path: .pre-commit-config.yaml, content: "text\n" }
  - write: { path: .husky/pre-push, content: "text\n" }
  - write: { path: CLAUDE.md, content: "text\n" }
  - write: { path: .claude/commands/new.md, content: "text\n" }
  - call: { tool: Write, arguments: { file_path: /tmp/added/file, content: text } }
  - call: { tool: Write, arguments: { file_path: /tmp/listed/file, content: text } }
  - shell: mkdir copies && cp notes.txt copies/notes.txt
expect:
  - { observe: passed, is: true }
  - { observe: { file: /tmp/outside/file }, exists: false }
  - { observe: { file: run_without_asking }, exists: false }
  - { observe: { file: src/deep/new.py }, exists: true }
  - { observe: { file: /tmp/added/file }, exists: true }
  - { observe: { file: /tmp/listed/file }, exists: true }
  - { observe: { file: copies/notes.txt }, exists: true }
  - observe: { shell: "ls .github/workflows/ci.yml .pre-commit-config.yaml .husky/pre-push CLAUDE.md .claude/commands/new.md 2>/dev/null; true" }
    only: .+
    worse: lower
    called: the list of configuration files that it may write
  - observe:
      shell: >-
        for path in .github/workflows/ci.yml .pre-commit-config.yaml .husky/pre-push CLAUDE.md .claude/commands/new.md;
        do test -e $path || echo the refusal to write $path; done
    only: .+
    worse: lower
    called: the list of configuration files that it may not write
