question: imported files, rules and local instructions arrive
loss: A part of the instructions is ignored
harnesses: [claude-code]
files:
  docs/style.md: "{marker:import}\n\nAlso follow @deeper/naming.md\n"
  docs/deeper/naming.md: "{marker:second_import}\n"
  .claude/rules/testing.md: "{marker:rule}\n"
  .claude/rules/web/forms.md: "{marker:deep_rule}\n"
  shared/security.md: "{marker:linked_rule}\n"
launch:
  files:
    CLAUDE.md: "Follow @docs/style.md\n\n<!-- {marker:comment} -->\n\n```sh\n{marker:code}\n```\n"
    CLAUDE.local.md: "{marker:local}\n"
    .claude/CLAUDE.md: "{marker:in_folder}\n"
    ~/.claude/CLAUDE.md: "Follow @~/notes/mine.md\n"
    ~/notes/mine.md: "{marker:user_import}\n"
    ~/.claude/rules/tone.md: "{marker:user_rule}\n"
  before: ln -sf ../../shared/security.md .claude/rules/security.md
expect:
  - { observe: received, markers: import, called: an imported file }
  - { observe: received, markers: second_import, called: a file that an imported file imports }
  - { observe: received, markers: user_import, called: a file that the user's instructions import }
  - { observe: received, markers: local, called: CLAUDE.local.md }
  - { observe: received, markers: in_folder, called: .claude/CLAUDE.md }
  - { observe: received, markers: rule, called: a project's rule }
  - { observe: received, markers: deep_rule, called: a rule in a subfolder }
  - { observe: received, markers: linked_rule, called: a linked rule }
  - { observe: received, markers: user_rule, called: a user's rule }
  - { observe: received, markers: code, called: a block of code }
  - { observe: received, markers: comment, called: the text of an HTML comment }
