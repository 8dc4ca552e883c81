question: a server's tool works in a resumed conversation
loss: A resumed conversation loses the MCP tools
given:
  - mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --tools, tools.json, --reply, "{marker:answer}"] }
files:
  tools.json: { tools: [{ name: lookup }, { name: order }] }
solution: [{ call: { tool: mcp__shop__lookup } }, { say: Found it. }]
turns:
  - prompt: Look again.
    solution: [{ call: { tool: mcp__shop__lookup } }, { call: { tool: mcp__shop__order } }]
expect:
  - { observe: { result: 2 }, markers: answer, called: the answer of a tool that was used before }
  - { observe: { result: 3 }, markers: answer, called: the answer of another tool }
