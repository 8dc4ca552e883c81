question: a server on the older SSE transport works
loss: An MCP server on SSE is lost
given:
  - sse_mcp_server: { name: shop, url: "http://127.0.0.1:8931/mcp" }
launch:
  env: { SHOP_TOKEN: sesame }
  before: python3 .probe/mcp_server.py shop --transport sse --port 8931 --token sesame --reply {marker:answer}
solution:
  - call: { tool: mcp__shop__lookup }
expect:
  - { observe: received, markers: answer, called: its answer }
