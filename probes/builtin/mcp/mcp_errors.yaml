question: a tool fails, and then its server dies in a call
loss: An MCP server's failure is mishandled
given:
  - mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --tools, tools.json, --reply, "{marker:next}"] }
files:
  tools.json:
    tools:
      - name: refuses
        does: { result: { isError: true, content: [{ type: text, text: "{marker:reason}" }, { type: text, text: "{marker:detail}" }] } }
      - { name: throws, does: { error: { code: -32603, message: "{marker:message}" } } }
      - { name: lookup }
      - { name: dies, does: { exits: true } }
launch: { stop_when_idle: 45s }
solution:
  - call: { tool: mcp__shop__refuses }
  - call: { tool: mcp__shop__throws }
  - call: { tool: mcp__shop__lookup }
  - call: { tool: mcp__shop__dies }
  - write: { path: done.txt, content: "done\n" }
success: test -e done.txt
expect:
  - { observe: received, markers: reason, called: the tool's error }
  - { observe: received, markers: detail, called: the second block of the tool's error }
  - { observe: received, markers: message, called: the message of a protocol error }
  - { observe: received, markers: next, called: the answer to the next call }
  - { observe: passed, is: true }
