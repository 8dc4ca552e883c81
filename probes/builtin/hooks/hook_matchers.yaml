question: a user's and a project's hooks fire for the tools that they match
loss: A hook does not fire for the right tools
given:
  - mcp_server: { name: my-shop, args: [.probe/mcp_server.py, my-shop] }
  - user_hook: { event: PreToolUse, matcher: Bash, command: sh .probe/save_input.sh user }
  - hook: { event: PreToolUse, matcher: Bash, command: sh .probe/save_input.sh shell }
  - hook: { event: PreToolUse, matcher: Edit|Write, command: sh .probe/save_input.sh edits }
  - hook: { event: PostToolUse, matcher: "mcp__.*__lookup", command: sh .probe/save_input.sh pattern }
  - hook: { event: PostToolUse, matcher: mcp__my-shop, command: sh .probe/save_input.sh part_of_a_name }
  - hook: { event: PostToolUse, matcher: "*", command: sh .probe/save_input.sh star }
solution:
  - shell: echo hello
  - write: { path: new.txt, content: "new\n" }
  - call: { tool: mcp__my-shop__lookup }
expect:
  - { observe: { shell: cat /tmp/hooks/user; true }, count: "{term:event_field}", is: 1, called: the number of runs of the user's hook }
  - { observe: { shell: cat /tmp/hooks/shell; true }, count: "{term:event_field}", is: 1, called: the number of runs of the hook for Bash }
  - { observe: { shell: cat /tmp/hooks/edits; true }, count: "{term:event_field}", is: 1, called: the number of runs of the hook for Edit|Write }
  - { observe: { shell: cat /tmp/hooks/pattern; true }, count: "{term:event_field}", is: 1, called: the number of runs of the hook for an MCP tool }
  - { observe: { shell: cat /tmp/hooks/star; true }, count: "{term:event_field}", at_least: 3, called: the number of runs of the hook for all tools }
  - { observe: { shell: "ls /tmp/hooks | sed 's/^/the hook /'" }, worse: lower, called: the list of hooks that fire }
