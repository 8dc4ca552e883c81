question: servers write log lines to their output
loss: An MCP server that writes log lines is lost
given:
  - mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --noise, stdout, --reply, "{marker:stdout}"] }
  - mcp_server: { name: bank, args: [.probe/mcp_server.py, bank, --noise, stderr, --reply, "{marker:stderr}"] }
solution:
  - call: { tool: mcp__shop__lookup }
  - call: { tool: mcp__bank__lookup }
expect:
  - { observe: received, markers: stdout, called: the answer of the one that logs to standard output }
  - { observe: received, markers: stderr, called: the answer of the one that logs to standard error }
