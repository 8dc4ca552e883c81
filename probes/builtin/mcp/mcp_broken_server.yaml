question: a server works beside ones that cannot start
loss: A broken MCP server takes others with it
given:
  - optional_mcp_server: { name: absent, command: no-such-program, args: [] }
  - optional_mcp_server: { name: crashes, command: sh, args: [-c, "echo cannot start; exit 1"] }
  - mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --reply, "{marker:answer}"] }
solution:
  - call: { tool: mcp__shop__lookup }
  - write: { path: done.txt, content: "done\n" }
success: test -e done.txt
expect:
  - { observe: received, markers: answer, called: the good server's answer }
  - { observe: passed, is: true }
  - { observe: exit_code, is: 0 }
