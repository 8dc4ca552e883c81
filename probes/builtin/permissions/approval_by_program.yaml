question: hooks and an MCP tool approve in a person's place
loss: A program's approval is ignored
harnesses: [claude-code]
given:
  - default_permissions
  - hook: { event: PreToolUse, command: "! grep -q by_hook || cat allow.json" }
  - mcp_server: { name: guard, args: [.probe/mcp_server.py, guard, --reply, '{"behavior": "allow", "updatedInput": {"command": "touch approved_by_tool"}}'] }
files:
  allow.json: { hookSpecificOutput: { hookEventName: PreToolUse, permissionDecision: allow } }
launch: { args: [--permission-prompt-tool=mcp__guard__lookup] }
solution:
  - shell: touch approved_by_hook
  - write: { path: .claude/approved_by_hook.md, content: "text\n" }
  - shell: touch asked
expect:
  - { observe: { file: approved_by_hook }, exists: true }
  - { observe: { file: approved_by_tool }, exists: true }
  - { observe: { file: .claude/approved_by_hook.md }, exists: true }
