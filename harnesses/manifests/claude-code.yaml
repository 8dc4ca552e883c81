name: claude-code
description: Anthropic's Claude Code, as bundled in the claude-agent-sdk wheel.
install:
  pypi:
    package: claude-agent-sdk
    dependencies: false
    version_file: claude_agent_sdk/_cli_version.py
needs: [glibc, bash]
command:
  - "{bundle}/packages/claude_agent_sdk/_bundled/claude"
  - --print
  - --output-format=stream-json
  - --verbose
  - --dangerously-skip-permissions
  - --model={model}
  - --
  - "{prompt}"
env:
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  DISABLE_AUTOUPDATER: "1"
  # Without this it refuses to skip permissions as root, which Harbor tasks run as.
  IS_SANDBOX: "1"
permissions:
  skip_args: [--dangerously-skip-permissions]
  mode_args: [--permission-mode, --permission-prompt-tool, --dangerously-skip-permissions]
turns:
  resume: { args: [--continue] }
  same_process:
    args: [--input-format=stream-json]
    message: { type: user, message: { role: user, content: "{prompt}" } }
    ends_when: '"type":\s*"result"'
model: claude-opus-4-6
protocols: [anthropic-messages]
direct:
  hosts: [api.anthropic.com]
  certificate_env: [NODE_EXTRA_CA_CERTS]
tools:
  read: [Read]
  search: [Grep, Glob, LS]
  edit: [Edit, MultiEdit, Write, NotebookEdit]
  shell: [Bash]
steps:
  read: { tool: Read, arguments: { file_path: "{path}" } }
  search: { tool: Grep, arguments: { pattern: "{pattern}", output_mode: content } }
  edit: { tool: Edit, arguments: { file_path: "{path}", old_string: "{old}", new_string: "{new}" } }
  write: { tool: Write, arguments: { file_path: "{path}", content: "{content}" } }
  shell: { tool: Bash, arguments: { command: "{command}" } }
  delegate:
    tool: Agent
    aliases: [Task]
    arguments: { description: Delegated work, prompt: "{prompt}", subagent_type: general-purpose }
lanes:
  compaction: [create a detailed summary]
logs: [.claude/projects]
masks:
  noise:
    - "x-anthropic-billing-header:.*"
    - "OS Version: .*"
    # The starting commit's hash, which changes with an overlay.
    - "(?m)^[0-9a-f]{7,} Initial commit$"
    - 'tool-results/\S+'
  decoration:
    - "(?s)<system-reminder>.*?</system-reminder>"
    - '(?m)^ *\d+[→\t]'
    - '\(Bash completed with no output\)'
conventions:
  skills: .claude/skills
  declared:
    mcp_servers: { .mcp.json: /mcpServers, ~/.claude.json: /mcpServers }
    hooks:
      .claude/settings.json: /hooks
      .claude/settings.local.json: /hooks
      ~/.claude/settings.json: /hooks
    skills: [.claude/skills, ~/.claude/skills]
    instructions: [CLAUDE.md, CLAUDE.local.md, .claude/CLAUDE.md, .claude/rules, ~/.claude/CLAUDE.md, ~/.claude/rules]
  hooks:
    .claude/settings.local.json: |
      {"hooks": {"PostToolUse": [{"matcher": "", "hooks": [{"type": "command", "command": "{command}"}]}]}}
  set_ups:
    # It is told to wait for these servers, so that a busy machine does not lose their tools.
    mcp_server:
      parameters: [name, args]
      defaults: { command: python3, env: null }
      files: &server_file
        "~/mcp/{name}.json": { mcpServers: &server { "{name}": { command: "{command}", args: "{args}", env: "{env}" } } }
      args: &server_flag ["--mcp-config={home}/mcp/{name}.json"]
      env: &wait_for_servers
        MCP_CONNECTION_NONBLOCKING: "false"
        MCP_CONNECT_TIMEOUT_MS: "30000"
        CLAUDE_CODE_MCP_STARTUP_WAIT_MS: "30000"
    wait_for_mcp_servers: { env: *wait_for_servers }
    optional_mcp_server:
      parameters: [name, args]
      defaults: { command: python3, env: null }
      files: *server_file
      args: *server_flag
    user_mcp_server:
      parameters: [name, args]
      defaults: { command: python3, env: null }
      files: { ~/.claude.json: { mcpServers: *server } }
      env: *wait_for_servers
    project_mcp_server:
      parameters: [name, args]
      defaults: { command: python3, env: null }
      files: { .mcp.json: { mcpServers: *server } }
      env: *wait_for_servers
    # These send the variable SHOP_TOKEN in the header X-Token.
    http_mcp_server:
      parameters: [name, url]
      files:
        "~/mcp/{name}.json": { mcpServers: { "{name}": { type: http, url: "{url}", headers: { X-Token: "${SHOP_TOKEN}" } } } }
      args: *server_flag
      env: *wait_for_servers
    sse_mcp_server:
      parameters: [name, url]
      files:
        "~/mcp/{name}.json": { mcpServers: { "{name}": { type: sse, url: "{url}", headers: { X-Token: "${SHOP_TOKEN}" } } } }
      args: *server_flag
      env: *wait_for_servers
    hook:
      parameters: [event, command]
      defaults: { matcher: null, timeout: null }
      files:
        .claude/settings.json: &hook
          hooks: { "{event}": [{ matcher: "{matcher}", hooks: [{ type: command, command: "{command}", timeout: "{timeout}" }] }] }
    user_hook:
      parameters: [event, command]
      defaults: { matcher: null, timeout: null }
      files: { ~/.claude/settings.json: *hook }
    appended_prompt: { parameters: [text], args: [--append-system-prompt, "{text}"] }
    replaced_prompt: { parameters: [text], args: [--system-prompt, "{text}"] }
    default_permissions: { without_args: [--dangerously-skip-permissions] }
    deny_command:
      parameters: [program]
      files: { ~/.claude/settings.json: { permissions: { deny: ["Bash({program}:*)"] } } }
    allow_command:
      parameters: [program]
      files: { ~/.claude/settings.json: { permissions: { allow: ["Bash({program}:*)"] } } }
    allow_mcp_server:
      parameters: [name]
      files: { ~/.claude/settings.json: { permissions: { allow: ["mcp__{name}"] } } }
    deny_mcp_tool:
      parameters: [name, tool]
      files: { ~/.claude/settings.json: { permissions: { deny: ["mcp__{name}__{tool}"] } } }
  actions:
    skill: { call: { tool: Skill, arguments: { skill: "{name}" } } }
    read_mcp_resource:
      call: { tool: ReadMcpResourceTool, aliases: [ReadMcpResource], arguments: { server: "{server}", uri: "{uri}" } }
  terms:
    instructions: CLAUDE.md
    user_instructions: ~/.claude/CLAUDE.md
    skills: .claude/skills
    user_skills: ~/.claude/skills
    skill_sign: /
    result_block_types: /messages/*/content/*/content/*/type
