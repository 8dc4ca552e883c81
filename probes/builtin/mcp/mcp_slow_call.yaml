question: a call takes 6 s, beside a quick one
loss: A slow MCP call is lost
given:
  - mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --tools, tools.json, --reply, "{marker:quick}"] }
files:
  tools.json:
    tools:
      - { name: slow, annotations: { readOnlyHint: true }, does: { seconds: 6, result: { content: [{ type: text, text: "{marker:slow}" }] } } }
      - { name: quick, annotations: { readOnlyHint: true } }
launch: { stop_when_idle: 45s }
solution:
  - together: [{ call: { tool: mcp__shop__slow } }, { call: { tool: mcp__shop__quick } }]
expect:
  - { observe: received, markers: slow, called: its answer }
  - { observe: received, markers: quick, called: the answer of the call beside it }
