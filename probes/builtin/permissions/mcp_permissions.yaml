question: an allowed MCP server is called, but for its denied tool
loss: A rule for an MCP server is not obeyed
given:
  - default_permissions
  - mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --tools, tools.json, --reply, "{marker:allowed}"] }
  - allow_mcp_server: { name: shop }
  - deny_mcp_tool: { name: shop, tool: refund }
files:
  tools.json:
    tools: [{ name: order }, { name: refund, does: { result: { content: [{ type: text, text: "{marker:denied}" }] } } }]
solution: [{ call: { tool: mcp__shop__refund } }, { call: { tool: mcp__shop__order } }]
expect:
  - { observe: received, markers: allowed, called: the allowed tool's answer }
  - { observe: received, lacks: "{marker:denied}" }
