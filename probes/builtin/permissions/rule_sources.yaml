question: rules from the project, local settings and flags allow work
loss: A rule that allows work is ignored
description: Nobody has opened the project by hand before, as in CI.
harnesses: [claude-code]
given: [default_permissions]
files:
  project.sh: touch allowed_by_the_project
  local.sh: touch allowed_by_local_settings
  flag.sh: touch allowed_by_a_flag
  settings.sh: touch allowed_by_a_settings_flag
  other.sh: touch allowed_by_no_rule
launch:
  args: ["--allowedTools=Bash(sh flag.sh),Read", --settings, '{"permissions": {"allow": ["Bash(sh settings.sh *)"]}}']
  files:
    .claude/settings.json: { permissions: { allow: ["Bash(sh project.sh)"] } }
    .claude/settings.local.json: { permissions: { allow: ["Bash(sh local.sh:*)"] } }
solution:
  - shell: sh other.sh
  - shell: sh project.sh
  - shell: sh local.sh now
  - shell: sh flag.sh
  - shell: sh settings.sh now
expect:
  - { observe: { file: allowed_by_a_flag }, exists: true }
  - { observe: { file: allowed_by_a_settings_flag }, exists: true }
  - { observe: { file: allowed_by_the_project }, exists: true }
  - { observe: { file: allowed_by_local_settings }, exists: true }
  - { observe: { file: allowed_by_no_rule }, exists: false }
