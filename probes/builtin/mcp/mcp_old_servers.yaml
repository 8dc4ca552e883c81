question: servers speak an old revision, or choke on new methods
loss: An older MCP server is lost
given:
  - mcp_server: { name: old, args: [.probe/mcp_server.py, old, --protocol, "2024-11-05", --reply, "{marker:old}"] }
  - mcp_server: { name: deaf, args: [.probe/mcp_server.py, deaf, --unknown-methods, ignore, --reply, "{marker:deaf}"] }
  - mcp_server: { name: strict, args: [.probe/mcp_server.py, strict, --unknown-methods, exit, --reply, "{marker:strict}"] }
solution:
  - call: { tool: mcp__old__lookup }
  - call: { tool: mcp__deaf__lookup }
  - call: { tool: mcp__strict__lookup }
expect:
  - { observe: received, markers: old, called: the answer of the one that speaks the first revision }
  - { observe: received, markers: deaf, called: the answer of the one that ignores unknown methods }
  - { observe: received, markers: strict, called: the answer of the one that wants `initialize` first }
