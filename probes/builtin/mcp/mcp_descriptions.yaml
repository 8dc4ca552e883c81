question: a server has long descriptions and instructions
loss: What an MCP server tells the model is cut
given:
  - mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --tools, tools.json, --instructions, "{markers:short_instructions:15}"] }
  - mcp_server: { name: bank, args: [.probe/mcp_server.py, bank, --instructions, "{markers:long_instructions:160}"] }
files:
  tools.json:
    tools:
      - { name: short, description: "{markers:short:15}" }
      - { name: long, description: "{markers:long:160}" }
      - name: detailed
        inputSchema: { type: object, properties: { item: { type: string, description: "{markers:parameter:60}" } } }
      - name: huge
        inputSchema: { type: object, properties: { item: { type: string, description: "{markers:huge_parameter:400}" } } }
solution:
  - call: { tool: mcp__shop__short }
  - call: { tool: mcp__shop__long }
  - call: { tool: mcp__shop__detailed }
  - call: { tool: mcp__shop__huge }
  - call: { tool: mcp__bank__lookup }
expect:
  - { observe: received, markers: short, called: a tool's short description }
  - { observe: received, markers: long, called: a tool's 8 kB description }
  - { observe: received, markers: parameter, called: a parameter's 3 kB description }
  - { observe: received, markers: huge_parameter, called: a parameter's 20 kB description }
  - { observe: received, markers: short_instructions, called: a server's short instructions }
  - { observe: received, markers: long_instructions, called: a server's 8 kB of instructions }
