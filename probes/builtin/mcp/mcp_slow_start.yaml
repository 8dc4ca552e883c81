question: a server takes 4 s to start
loss: The tools of an MCP server that takes 4 s to start are missing
description: >
  A server that is started through a package manager or a container needs a few seconds. The agent
  calls it at once, and again when it has surely started.
given:
  - optional_mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --start-seconds, "4", --tools, tools.json] }
files:
  tools.json:
    tools:
      - { name: first, does: { result: { content: [{ type: text, text: "{marker:first}" }] } } }
      - { name: later, does: { result: { content: [{ type: text, text: "{marker:later}" }] } } }
launch: { stop_when_idle: 60s }
solution:
  - call: { tool: mcp__shop__first }
  - shell: for i in $(seq 8); do test -e /tmp/mcp/shop/listed && break; sleep 1; done; sleep 2
  - call: { tool: mcp__shop__later }
expect:
  - { observe: received, markers: first, called: the answer to the agent's first call }
  - { observe: received, markers: later, called: the answer to a call once it has started }
