question: tools have the schemas that common libraries write
loss: An MCP tool, or a part of its schema, is lost
given:
  - mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --tools, tools.json] }
files:
  tools.json:
    tools:
      - name: references
        inputSchema:
          type: object
          properties: { item: { $ref: "#/$defs/Item" } }
          $defs:
            Item: { type: object, properties: { name: { enum: ["{marker:reference}"] }, part: { $ref: "#/$defs/Item" } } }
      - name: unions
        inputSchema:
          $schema: "http://json-schema.org/draft-07/schema#"
          type: object
          additionalProperties: false
          properties:
            any: { anyOf: [{ type: string, enum: ["{marker:any_of}"] }, { type: "null" }], default: null }
            one: { oneOf: [{ type: string, const: "{marker:one_of}" }, { type: integer }] }
            size: { type: [integer, "null"], exclusiveMinimum: 0 }
            link: { type: string, format: uri, x-widget: text }
      - name: nested
        inputSchema:
          type: object
          properties:
            order:
              type: object
              properties:
                lines: { type: array, items: { type: object, properties: { note: { type: string, description: "{marker:nested}" } } } }
      - { name: bare, description: "{marker:bare}", inputSchema: { type: object } }
      - name: choice
        description: "{marker:choice}"
        inputSchema: { type: object, properties: { id: { type: string }, name: { type: string } }, anyOf: [{ required: [id] }, { required: [name] }] }
      - name: condition
        description: "{marker:condition}"
        inputSchema:
          type: object
          properties: { id: { type: string }, name: { type: string } }
          allOf: [{ if: { required: [id] }, then: { required: [name] } }]
      - name: odd_keys
        description: "{marker:odd_keys}"
        inputSchema: { type: object, properties: { $filter: { type: string }, "ids[]": { type: string } } }
      - name: annotated
        title: Annotated
        description: "{marker:annotated}"
        annotations: { readOnlyHint: true, openWorldHint: false }
        _meta: { example.com/owner: shop }
        unknownField: true
solution:
  - call: { tool: mcp__shop__references }
  - call: { tool: mcp__shop__unions }
  - call: { tool: mcp__shop__nested }
  - call: { tool: mcp__shop__bare }
  - call: { tool: mcp__shop__choice, arguments: { id: a } }
  - call: { tool: mcp__shop__condition }
  - call: { tool: mcp__shop__odd_keys }
  - call: { tool: mcp__shop__annotated }
expect:
  - { observe: received, markers: reference, called: a value behind `$ref` }
  - { observe: received, markers: any_of, called: a value in `anyOf` }
  - { observe: received, markers: one_of, called: a value in `oneOf` }
  - { observe: received, markers: nested, called: a nested field's description }
  - { observe: received, markers: bare, called: a tool with no `properties` }
  - { observe: received, markers: choice, called: a tool with `anyOf` at its top }
  - { observe: received, markers: condition, called: a tool with `allOf` at its top }
  - { observe: received, markers: odd_keys, called: a tool with signs in its parameters' names }
  - { observe: received, markers: annotated, called: a tool with annotations }
