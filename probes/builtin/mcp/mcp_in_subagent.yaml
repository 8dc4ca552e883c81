question: a subagent calls a server's tool
loss: A subagent loses the MCP tools
both_routes: true
given:
  - mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --reply, "{marker:answer}"] }
solution:
  - use: { start_subagent: { prompt: Look up the price of tea. } }
  - use: wait_for_subagent
stage:
  subagents: [{ solution: [{ call: { tool: mcp__shop__lookup } }, { say: Found it. }] }]
expect:
  - { observe: received, lane: subagent, markers: answer, called: the tool's answer }
