question: results hold several blocks, images, resources and structured data
loss: A part of an MCP tool's result is lost
given:
  - mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --tools, tools.json] }
files:
  tools.json:
    tools:
      - name: blocks
        does:
          result:
            content:
              - { type: text, text: "A line\u2028and 🐦" }
              - { type: text, text: "{marker:second}", annotations: { audience: [assistant], priority: 0.5 } }
      - name: resources
        does:
          result:
            content:
              - { type: resource, resource: { uri: "shop://a", mimeType: text/plain, text: "{marker:embedded}" } }
              - { type: resource_link, uri: "shop://{marker:link}", name: b }
      - name: structured
        outputSchema: { $schema: "http://json-schema.org/draft-07/schema#", type: object, properties: { price: { type: string } } }
        does: { result: { content: [], structuredContent: { price: "{marker:structured}" } } }
      - name: both
        does: { result: { content: [{ type: text, text: "{marker:both}" }], structuredContent: { text: "{marker:both}" } } }
      - name: image
        does:
          result:
            content:
              - { type: text, text: "{marker:caption}" }
              - { type: image, mimeType: image/png, data: iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC }
solution:
  - call: { tool: mcp__shop__blocks }
  - call: { tool: mcp__shop__resources }
  - call: { tool: mcp__shop__structured }
  - call: { tool: mcp__shop__both }
  - call: { tool: mcp__shop__image }
expect:
  - { observe: received, markers: second, called: a second block of text }
  - { observe: received, markers: embedded, called: an embedded resource }
  - { observe: received, markers: link, called: a link to a resource }
  - { observe: received, markers: structured, called: structured content }
  - { observe: received, markers: caption, called: the text beside an image }
  - { observe: { field: "{term:result_block_types}" }, count: image, at_least: 1, called: the number of images that the model gets }
  - { observe: received, markers: both, called: an answer that is given as text and as structured content }
