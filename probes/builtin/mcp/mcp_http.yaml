question: servers on streamable HTTP work, with a token in a header
loss: An MCP server on HTTP is lost
description: One server keeps a session and streams its answers. The other keeps none, and sends JSON.
given:
  - http_mcp_server: { name: shop, url: "http://127.0.0.1:8931/mcp" }
  - http_mcp_server: { name: bank, url: "http://127.0.0.1:8932/mcp" }
launch:
  env: { SHOP_TOKEN: sesame }
  before: |
    python3 .probe/mcp_server.py shop --transport http --port 8931 --token sesame --reply {marker:session} &&
    python3 .probe/mcp_server.py bank --transport http-stateless --port 8932 --token sesame --reply {marker:plain}
solution:
  - call: { tool: mcp__shop__lookup }
  - call: { tool: mcp__bank__lookup }
  - shell: sleep 2
  - call: { tool: mcp__shop__lookup }
expect:
  - { observe: received, markers: session, called: the answer of the server with a session }
  - { observe: received, markers: plain, called: the answer of the server without a session }
  - { observe: { result: 4 }, markers: session, called: a later answer }
  - { observe: { file: /tmp/mcp/shop/methods }, count: initialize\n, at_most: 2, called: the number of times that it connects }
  - { observe: { file: /tmp/mcp/shop/methods }, count: tools/list, at_most: 8, called: the number of times that it lists the tools }
