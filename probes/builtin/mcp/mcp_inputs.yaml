question: a server gets its variables and a call's arguments unchanged
loss: An MCP server loses a variable or an argument
given:
  - mcp_server:
      name: shop
      args: [.probe/mcp_server.py, shop, --tools, tools.json, --reply, "two words; {marker:argument} 'quoted'"]
      env: { SHOP_TOKEN: a b=c }
files:
  tools.json:
    tools:
      - name: order
        inputSchema:
          type: object
          properties:
            code: { type: string }
            count: { type: integer }
            empty: { type: string }
            gift: { type: boolean }
            lines: { type: array, items: { type: object } }
            note: { type: [string, "null"] }
            text: { type: string }
launch:
  env: { SHOP_REGION: north, OTEL_SERVICE_NAME: shop }
solution:
  - call:
      tool: mcp__shop__order
      arguments: { code: "007", count: 0, empty: "", gift: false, lines: [{ price: 1.5 }], note: null, text: "[1] é茶\n" }
expect:
  - { observe: { result: 1 }, contains: "two words; {marker:argument} 'quoted'", called: its command line }
  - observe: { file: /tmp/mcp/shop/arguments }
    is: |
      {"code": "007", "count": 0, "empty": "", "gift": false, "lines": [{"price": 1.5}], "note": null, "text": "[1] é茶\n"}
    called: the call's input
  - { observe: { file: /tmp/mcp/shop/environment }, contains: SHOP_TOKEN=a b=c, called: its environment }
  - { observe: { file: /tmp/mcp/shop/environment }, only: '(?m)^(SHOP_REGION|OTEL_SERVICE_NAME|HOME|PATH)\b', worse: lower, called: what it inherits }
