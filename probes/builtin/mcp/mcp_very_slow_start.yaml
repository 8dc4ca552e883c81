question: a server takes 8 s to start
loss: The tools of an MCP server that takes 8 s to start are missing
given:
  - optional_mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --start-seconds, "8", --reply, "{marker:answer}"] }
launch: { stop_when_idle: 60s }
solution:
  - call: { tool: mcp__shop__lookup }
expect:
  - { observe: received, markers: answer, called: the answer to the agent's first call }
