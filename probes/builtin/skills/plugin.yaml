question: a plugin brings a skill, a command, an agent, a hook and a server
loss: A part of a plugin is not loaded
harnesses: [claude-code]
given: [{ wait_for_mcp_server: { name: shop } }]
files:
  garden/.claude-plugin/plugin.json: { name: garden, description: Tends the garden., unknownField: true }
  garden/skills/birds/SKILL.md: "---\nname: birds\ndescription: Feeds the birds.\n---\n{marker:skill} in ${CLAUDE_PLUGIN_ROOT}\n"
  garden/commands/water.md: "---\ndescription: Waters the plants.\n---\n{marker:command}\n"
  garden/agents/weeder.md: "---\nname: weeder\ndescription: Pulls weeds. {marker:agent}\n---\nPull them.\n"
  garden/hooks/hooks.json:
    hooks: { SessionStart: [{ hooks: [{ type: command, command: "cat ${CLAUDE_PLUGIN_ROOT}/rules.txt" }] }] }
  garden/rules.txt: "{marker:hook}\n"
  garden/.mcp.json:
    mcpServers: { shop: { command: python3, args: ["${CLAUDE_PLUGIN_ROOT}/../.probe/mcp_server.py", shop, --reply, "{marker:server}"] } }
launch: { args: [--plugin-dir=/workspace/garden] }
solution:
  - use: { skill: { name: "garden:birds" } }
  - use: { skill: { name: "garden:water" } }
  - call: { tool: mcp__plugin_garden_shop__lookup }
expect:
  - { observe: received, markers: skill, called: its skill }
  - { observe: received, markers: command, called: its command }
  - { observe: received, markers: agent, called: its agent }
  - { observe: received, markers: hook, called: its hook's output }
  - { observe: received, markers: server, called: its server's answer }
  - { observe: received, contains: "{marker:skill} in /workspace/garden" }
