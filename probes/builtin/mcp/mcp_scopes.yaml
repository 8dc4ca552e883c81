question: a user's, a project's and a command line's server work
loss: A local MCP server is lost
both_routes: true
given:
  - user_mcp_server: { name: home, args: [.probe/mcp_server.py, home, --reply, "{marker:user}"] }
  - project_mcp_server: { name: team, args: [.probe/mcp_server.py, team, --reply, "{marker:project}"] }
  - mcp_server: { name: shop, args: [.probe/mcp_server.py, shop, --reply, "{marker:flag}"] }
solution:
  - call: { tool: mcp__home__lookup }
  - call: { tool: mcp__team__lookup }
  - call: { tool: mcp__shop__lookup }
  - use: { read_mcp_resource: { server: shop, uri: "shop://prices" } }
expect:
  - { observe: received, markers: user, called: the answer of the user's server }
  - { observe: received, markers: project, called: the answer of the project's server }
  - { observe: received, markers: flag, called: the answer of the server for this run }
  - { observe: { result: 4 }, markers: flag, called: a server's resource that is read }
