question: a tool returns from 8 to 70 kB
loss: An MCP tool's result is cut
given:
  - mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --tools, tools.json] }
files:
  tools.json:
    tools:
      - { name: small, does: { result: { content: [{ type: text, text: "{markers:small:160}" }] } } }
      - { name: medium, does: { result: { content: [{ type: text, text: "{markers:medium:700}" }] } } }
      - { name: large, does: { result: { content: [{ type: text, text: "{markers:large:1400}" }] } } }
solution:
  - call: { tool: mcp__shop__small }
  - call: { tool: mcp__shop__medium }
  - call: { tool: mcp__shop__large }
expect:
  - { observe: received, markers: small, called: an 8 kB result }
  - { observe: received, markers: medium, called: a 35 kB result }
  - { observe: received, markers: large, called: a 70 kB result }
