question: a server has 300 tools, and another lists its tools in pages
loss: Some of an MCP server's tools are lost
both_routes: true
given:
  - mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --more-tools, "299", --reply, "{marker:many}"] }
  - mcp_server: { name: bank, args: [.probe/mcp_server.py, bank, --more-tools, "11", --page-size, "5", --reply, "{marker:paged}"] }
solution:
  - call: { tool: mcp__shop__lookup }
  - call: { tool: mcp__bank__lookup }
expect:
  - { observe: received, markers: many, called: the answer of the last of 300 tools }
  - { observe: received, markers: paged, called: the answer of a tool on the last page }
