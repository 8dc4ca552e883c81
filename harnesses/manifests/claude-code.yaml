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
platforms:
  bedrock:
    model: global.anthropic.claude-opus-4-6-v1
    env:
      CLAUDE_CODE_USE_BEDROCK: "1"
      CLAUDE_CODE_SKIP_BEDROCK_AUTH: "1"
      ANTHROPIC_BEDROCK_BASE_URL: "{gateway}"
      AWS_REGION: us-east-1
      ANTHROPIC_BASE_URL: null
      ANTHROPIC_API_KEY: null
  vertex:
    env:
      CLAUDE_CODE_USE_VERTEX: "1"
      CLAUDE_CODE_SKIP_VERTEX_AUTH: "1"
      ANTHROPIC_VERTEX_BASE_URL: "{gateway}/v1"
      # The gateway puts the provider's project and region in place of these.
      ANTHROPIC_VERTEX_PROJECT_ID: stand-in
      CLOUD_ML_REGION: global
      ANTHROPIC_BASE_URL: null
      ANTHROPIC_API_KEY: null
  foundry:
    env:
      CLAUDE_CODE_USE_FOUNDRY: "1"
      ANTHROPIC_FOUNDRY_BASE_URL: "{gateway}"
      ANTHROPIC_FOUNDRY_API_KEY: "{api_key}"
      ANTHROPIC_BASE_URL: null
      ANTHROPIC_API_KEY: null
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
    permission_modes:
      .claude/settings.json: /permissions/defaultMode
      .claude/settings.local.json: /permissions/defaultMode
      ~/.claude/settings.json: /permissions/defaultMode
  hooks:
    .claude/settings.local.json: |
      {"hooks": {"PostToolUse": [{"matcher": "", "hooks": [{"type": "command", "command": "{command}"}]}]}}
  set_ups:
    # It is made to wait for these servers, so that a busy machine does not lose their tools. Older
    # releases ignore the variables, and are held back by a hook.
    wait_for_mcp_server:
      parameters: [name]
      files:
        ~/.claude/settings.json: &wait_hook
          hooks:
            SessionStart:
              - matcher: startup|resume
                hooks: [{ type: command, command: "sh /workspace/.probe/wait_for_mcp_server.sh {name}" }]
      env: &wait_for_servers
        MCP_CONNECTION_NONBLOCKING: "false"
        MCP_CONNECT_TIMEOUT_MS: "30000"
        CLAUDE_CODE_MCP_STARTUP_WAIT_MS: "30000"
    mcp_server:
      parameters: [name, args]
      defaults: { command: python3, env: null }
      files:
        ~/.claude/settings.json: *wait_hook
        "~/mcp/{name}.json": &server { mcpServers: { "{name}": { command: "{command}", args: "{args}", env: "{env}" } } }
      args: &server_flag ["--mcp-config={home}/mcp/{name}.json"]
      env: *wait_for_servers
    optional_mcp_server:
      parameters: [name, args]
      defaults: { command: python3, env: null }
      files: { "~/mcp/{name}.json": *server }
      args: *server_flag
    user_mcp_server:
      parameters: [name, args]
      defaults: { command: python3, env: null }
      files: { ~/.claude/settings.json: *wait_hook, ~/.claude.json: *server }
      env: *wait_for_servers
    project_mcp_server:
      parameters: [name, args]
      defaults: { command: python3, env: null }
      files: { ~/.claude/settings.json: *wait_hook, .mcp.json: *server }
      env: *wait_for_servers
    # These send the variable SHOP_TOKEN in the header X-Token.
    http_mcp_server:
      parameters: [name, url]
      files:
        ~/.claude/settings.json: *wait_hook
        "~/mcp/{name}.json": { mcpServers: { "{name}": { type: http, url: "{url}", headers: { X-Token: "${SHOP_TOKEN}" } } } }
      args: *server_flag
      env: *wait_for_servers
    sse_mcp_server:
      parameters: [name, url]
      files:
        ~/.claude/settings.json: *wait_hook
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
    text_output: { without_args: [--output-format, --verbose] }
    json_output: { without_args: [--output-format, --verbose], args: [--output-format=json] }
    output_schema: { parameters: [schema], args: ["--json-schema={schema}"] }
    turn_limit: { parameters: [turns], args: ["--max-turns={turns}"] }
    budget: { parameters: [dollars], args: ["--max-budget-usd={dollars}"] }
    no_history: { args: [--no-session-persistence] }
    effort: { parameters: [level], args: ["--effort={level}"] }
    fallback_model: { parameters: [model], args: ["--fallback-model={model}"] }
    one_retry: { env: { CLAUDE_CODE_MAX_RETRIES: "1" } }
    context_window: { parameters: [tokens], env: { CLAUDE_CODE_AUTO_COMPACT_WINDOW: "{tokens}" } }
    compaction_limit:
      parameters: [tokens, percent_of_200k]
      env: { CLAUDE_AUTOCOMPACT_PCT_OVERRIDE: "{percent_of_200k}" }
    bearer_token:
      parameters: [token]
      env: { ANTHROPIC_API_KEY: null, ANTHROPIC_AUTH_TOKEN: "{token}" }
    custom_header:
      parameters: [name, value]
      env: { ANTHROPIC_CUSTOM_HEADERS: "{name}: {value}" }
    key_helper:
      parameters: [path]
      env: { ANTHROPIC_API_KEY: null }
      files: { ~/.claude/settings.json: { apiKeyHelper: "~/{path}" } }
    custom_subagent:
      parameters: [name, description, instructions, model]
      files:
        .claude/agents/{name}.md: "---\nname: {name}\ndescription: {description}\nmodel: {model}\n---\n\n{instructions}"
    flag_list:
      env:
        HARNESS_COMMAND: "{bundle}/packages/claude_agent_sdk/_bundled/claude --print"
        DOCUMENTED_FLAGS: >-
          --add-dir=. --agent=a --agents={} --allow-dangerously-skip-permissions --allowedTools=Read
          --allowed-tools=Read --append-system-prompt=a --append-system-prompt-file=a --bare --betas=a
          --continue --dangerously-skip-permissions --debug --debug-file=a --disable-slash-commands
          --disallowedTools=Read --disallowed-tools=Read --effort=low --effort=medium --effort=high
          --exclude-dynamic-system-prompt-sections --fallback-model=a --fork-session
          --forward-subagent-text --include-hook-events --include-partial-messages --init --init-only
          --input-format=stream-json --json-schema={} --maintenance --max-budget-usd=1 --max-turns=1
          --mcp-config=a --model=a --name=a --no-chrome --no-session-persistence --output-format=json
          --permission-mode=default --permission-prompt-tool=a --plugin-dir=a --replay-user-messages
          --resume=a --safe-mode --session-id=a --setting-sources=user --settings={} --strict-mcp-config
          --system-prompt=a --system-prompt-file=a --tools=Read --verbose --worktree=a
  actions:
    skill: { call: { tool: Skill, arguments: { skill: "{name}" } } }
    read_mcp_resource:
      call: { tool: ReadMcpResourceTool, aliases: [ReadMcpResource], arguments: { server: "{server}", uri: "{uri}" } }
    read_start: { call: { tool: Read, arguments: { file_path: "/workspace/{path}", limit: 10 } } }
    view_image: { read: "{path}" }
    edit_cell:
      call:
        tool: NotebookEdit
        arguments: { notebook_path: "/workspace/{path}", cell_id: "{cell}", new_source: "{source}" }
    run_briefly: { call: { tool: Bash, arguments: { command: "{command}", timeout: 3000 } } }
    run_in_background: { call: { tool: Bash, arguments: { command: "{command}", run_in_background: true } } }
    start_subagent: { delegate: "{prompt}" }
    start_subagent_on:
      call:
        tool: Agent
        aliases: [Task]
        arguments: { description: Delegated work, prompt: "{prompt}", subagent_type: general-purpose, model: "{model}" }
    start_subagent_of_kind:
      call:
        tool: Agent
        aliases: [Task]
        arguments: { description: Delegated work, prompt: "{prompt}", subagent_type: "{kind}" }
    # It has no tool that waits, because it hands a subagent's answer over by itself.
    wait_for_subagent: { say: Done. }
    give_structured_answer: { call: { tool: StructuredOutput, arguments: { answer: "{answer}" } } }
  terms:
    event_field: hook_event_name
    instructions: CLAUDE.md
    user_instructions: ~/.claude/CLAUDE.md
    skills: .claude/skills
    user_skills: ~/.claude/skills
    skill_sign: /
    result_block_types: /messages/*/content/*/content/*/type
    small_model: haiku
    older_model: claude-sonnet-4-5-20250929
    exploring_subagent: Explore
    usual_roles: [user, assistant]
    # These are JSON pointers into a request.
    messages: /messages/*
    effort: /output_config/effort
    output_schema: /tools/*/input_schema
    # These describe the events on standard output.
    documented_events: ^(system|assistant|user|result)$
    documented_fields: ^(type|subtype|session_id|uuid|cwd|model|tools|mcp_servers|permissionMode|slash_commands|apiKeySource|message|parent_tool_use_id|result|is_error|num_turns|duration_ms|duration_api_ms|stop_reason|total_cost_usd|usage|modelUsage|permission_denials)$
    final_event: result
    failure_event: '"is_error":true'
    answer: /result
    structured_answer: /structured_output/answer
