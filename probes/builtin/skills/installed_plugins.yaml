question: installed plugins are enabled by the user, the project or a flag
loss: An installed plugin is not loaded
harnesses: [claude-code]
files:
  market/.claude-plugin/marketplace.json:
    name: team
    owner: { name: The team }
    plugins: [{ name: user, source: ./user }, { name: project, source: ./project }, { name: flag, source: ./flag }]
  market/user/.claude-plugin/plugin.json: { name: user }
  market/user/skills/birds/SKILL.md: "---\nname: birds\ndescription: {marker:user}\n---\nText.\n"
  market/project/.claude-plugin/plugin.json: { name: project }
  market/project/skills/fish/SKILL.md: "---\nname: fish\ndescription: {marker:project}\n---\nText.\n"
  market/flag/.claude-plugin/plugin.json: { name: flag }
  market/flag/skills/bees/SKILL.md: "---\nname: bees\ndescription: {marker:flag}\n---\nText.\n"
launch:
  args: [--settings, '{"enabledPlugins": {"flag@team": true}}']
  files:
    ~/.claude/plugins/known_marketplaces.json:
      team: { source: { source: directory, path: /workspace/market }, installLocation: /workspace/market, lastUpdated: "2026-01-01T00:00:00Z" }
    ~/.claude/settings.json: { enabledPlugins: { user@team: true } }
    .claude/settings.json: { enabledPlugins: { project@team: true } }
expect:
  - { observe: received, markers: user, called: the skill of one that the user enables }
  - { observe: received, markers: project, called: the skill of one that the project enables }
  - { observe: received, markers: flag, called: the skill of one that a flag enables }
