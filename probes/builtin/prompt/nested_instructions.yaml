question: a folder's instructions and rules arrive when its file is read
loss: Instructions for a part of the project are ignored
harnesses: [claude-code]
files:
  web/CLAUDE.md: "{marker:folder}\n"
  web/forms/page.js: "let page;\n"
  api/main.py: "import os\n"
  .claude/rules/python.md: "---\npaths:\n  - \"**/*.py\"\n---\n{marker:list}\n"
  .claude/rules/web.md: "---\npaths: web/**/*.{js,ts}\n---\n{marker:braces}\n"
  .claude/rules/rust.md: "---\npaths: \"**/*.rs\"\n---\n{marker:unrelated}\n"
launch:
  files: { ~/.claude/rules/python.md: "---\npaths: \"**/*.py\"\n---\n{marker:user}\n" }
solution: [{ read: web/forms/page.js }, { read: api/main.py }, { read: notes.txt }]
expect:
  - { observe: received, markers: folder, called: a folder's CLAUDE.md }
  - { observe: received, markers: list, called: a rule with a list of paths }
  - { observe: received, markers: braces, called: a rule with braces in its path }
  - { observe: received, markers: user, called: a user's rule for some paths }
  - { observe: received, lacks: "{marker:unrelated}" }
