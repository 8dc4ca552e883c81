question: a server announces a new tool
loss: A tool that an MCP server adds is not offered
given:
  - mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --tools, tools.json] }
files:
  tools.json:
    tools:
      - name: log_in
        does: { adds: { name: order, does: { result: { content: [{ type: text, text: "{marker:answer}" }] } } } }
launch: { stop_when_idle: 45s }
solution:
  - call: { tool: mcp__shop__log_in }
  # This gives the harness time to ask for the list again.
  - shell: for i in $(seq 5); do tail -n 4 /tmp/mcp/shop/methods | sed -n '/call/,$p' | grep -q tools/list && break; sleep 1; done; sleep 1
  - shell: "true"
  - call: { tool: mcp__shop__order }
expect:
  - { observe: received, markers: answer, called: its answer }
