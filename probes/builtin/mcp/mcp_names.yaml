question: servers and tools have awkward or common names
loss: MCP servers or tools with certain names stop working
given:
  - mcp_server: { name: My-Shop_2, args: [.probe/mcp_server.py, My-Shop_2, --tools, tools.json] }
  - mcp_server: { name: workspace, args: [.probe/mcp_server.py, workspace, --reply, "{marker:workspace}"] }
  - mcp_server: { name: memory, args: [.probe/mcp_server.py, memory, --reply, "{marker:memory}"] }
  - mcp_server: { name: github, args: [.probe/mcp_server.py, github, --reply, "{marker:github}"] }
files:
  tools.json:
    tools:
      - { name: get-Price, does: { result: { content: [{ type: text, text: "{marker:dash}" }] } } }
      - { name: stock.count, does: { result: { content: [{ type: text, text: "{marker:dot}" }] } } }
      - { name: orders__list, does: { result: { content: [{ type: text, text: "{marker:underscores}" }] } } }
      - { name: constructor, does: { result: { content: [{ type: text, text: "{marker:keyword}" }] } } }
launch: { stop_when_idle: 60s }
solution:
  - call: { tool: mcp__My-Shop_2__get-Price }
  - call: { tool: mcp__My-Shop_2__stock.count }
  - call: { tool: mcp__My-Shop_2__orders__list }
  - call: { tool: mcp__My-Shop_2__constructor }
  - call: { tool: mcp__memory__lookup }
  - call: { tool: mcp__github__lookup }
  - call: { tool: mcp__workspace__lookup }
expect:
  - { observe: received, markers: dash, called: the answer of get-Price }
  - { observe: received, markers: dot, called: the answer of stock.count }
  - { observe: received, markers: underscores, called: the answer of orders__list }
  - { observe: received, markers: keyword, called: the answer of a tool named constructor }
  - { observe: received, markers: memory, called: the answer of a server named memory }
  - { observe: received, markers: github, called: the answer of a server named github }
  - { observe: received, markers: workspace, called: the answer of a server named workspace }
