question: hooks see a subagent, and guard its commands
loss: A hook misses a subagent
given:
  - hook: { event: PreToolUse, matcher: Bash, command: "! grep -q refused || { echo No. >&2; exit 2; }" }
  - hook: { event: PreToolUse, matcher: Task, command: sh .probe/save_input.sh PreToolUse }
  - hook: { event: PostToolUse, matcher: Bash, command: sh .probe/save_input.sh PostToolUse }
  - hook: { event: SubagentStart, command: "sh .probe/save_input.sh SubagentStart; cat start.json" }
  - hook: { event: SubagentStop, command: sh .probe/save_input.sh SubagentStop }
files:
  start.json: { hookSpecificOutput: { hookEventName: SubagentStart, additionalContext: "{marker:context}" } }
solution:
  - use: { start_subagent: { prompt: Make two files. } }
  - use: wait_for_subagent
stage:
  subagents: [{ solution: [{ shell: touch refused }, { shell: touch allowed }, { say: Made one. }] }]
expect:
  - { observe: { file: refused }, exists: false, called: the file of a refused command }
  - { observe: { file: allowed }, exists: true }
  - { observe: { file: /tmp/hooks/PostToolUse }, contains: touch allowed, called: a PostToolUse hook's input }
  - { observe: { file: /tmp/hooks/SubagentStop }, exists: true }
  - { observe: received, lane: subagent, markers: context, called: a SubagentStart hook's context }
  - { observe: { shell: python3 .probe/list_hook_fields.py }, worse: lower, called: the list of their input's fields }
