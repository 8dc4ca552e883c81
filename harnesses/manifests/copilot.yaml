name: copilot
description: GitHub's Copilot CLI, from the github-copilot-sdk wheel, and after 1.0.64-0 from npm.
# This is the last version that a wheel carries, so it needs no npm.
version: 1.0.64-0
install:
  pypi:
    package: github-copilot-sdk
    releases: ">=0.1.23,<=1.0.2"
    dependencies: false
    version_file: copilot/bin/VERSION
    program_folder: copilot/bin
    then_npm: { package: "@github/copilot", node: "24" }
needs: [glibc, bash]
command:
  - copilot
  - --yolo
  - --no-ask-user
  - --output-format=json
  - --prompt={prompt}
env:
  # With a provider of its own, it needs no login.
  COPILOT_OFFLINE: "true"
  COPILOT_AUTO_UPDATE: "false"
  COPILOT_MODEL: "{model}"
  COPILOT_PROVIDER_TYPE: "{vendor}"
  COPILOT_PROVIDER_BASE_URL: "{base_url}"
  COPILOT_PROVIDER_API_KEY: "{api_key}"
permissions:
  skip_args: [--yolo]
  mode_args: [--yolo, --allow-all, --allow-all-tools, --allow-tool]
turns:
  resume: { args: [--continue] }
model: claude-opus-4-6
protocols: [anthropic-messages, openai-chat]
platforms:
  azure:
    model: gpt-5.5
    env: { COPILOT_PROVIDER_TYPE: azure, COPILOT_PROVIDER_BASE_URL: "{gateway}" }
tools:
  read: [view]
  search: [grep, rg, glob]
  edit: [edit, create, apply_patch]
  shell: [bash]
failed_results: ['with exit code [1-9]\d*>', '^(No match found|Multiple matches found|Path .*(does not exist|already exists))']
steps:
  read: { tool: view, arguments: { path: "{path}" } }
  search: { tool: grep, aliases: [rg], arguments: { pattern: "{pattern}", output_mode: content } }
  edit: { tool: edit, arguments: { path: "{path}", old_str: "{old}", new_str: "{new}" } }
  write: { tool: create, arguments: { path: "{path}", file_text: "{content}" } }
  write_only_creates: true
  shell: { tool: bash, arguments: { command: "{command}", description: Run a command } }
  delegate:
    tool: task
    arguments: { name: helper, description: Delegated work, prompt: "{prompt}", agent_type: general-purpose }
lanes:
  compaction: [summary of the conversation so far]
logs: [.copilot/session-state]
masks:
  noise: ["<current_datetime>.*</current_datetime>", '\d+-copilot-tool-output-\S+']
  decoration: ['(?m)^\d+\. ', '<[^<>]*with exit code \d+>']
conventions:
  skills: .github/skills
  declared:
    mcp_servers: { ~/.copilot/mcp-config.json: /mcpServers }
    skills: [.github/skills, .agents/skills, .claude/skills, ~/.copilot/skills, ~/.agents/skills]
    instructions: [AGENTS.md, CLAUDE.md, .github/copilot-instructions.md, ~/.copilot/copilot-instructions.md]
  set_ups:
    mcp_server: &user_server
      parameters: [name, args]
      defaults: { command: python3, env: null }
      files:
        ~/.copilot/mcp-config.json:
          mcpServers: { "{name}": { command: "{command}", args: "{args}", env: "{env}", tools: ["*"] } }
    optional_mcp_server: *user_server
    # It sends the variable SHOP_TOKEN in the header X-Token.
    http_mcp_server:
      parameters: [name, url]
      files:
        ~/.copilot/mcp-config.json:
          mcpServers: { "{name}": { type: http, url: "{url}", headers: { X-Token: "${SHOP_TOKEN}" }, tools: ["*"] } }
    sse_mcp_server:
      parameters: [name, url]
      files:
        ~/.copilot/mcp-config.json:
          mcpServers: { "{name}": { type: sse, url: "{url}", headers: { X-Token: "${SHOP_TOKEN}" }, tools: ["*"] } }
    # It runs a project's hooks headless only if it is told to.
    hook:
      parameters: [event, command]
      defaults: { matcher: null, timeout: null }
      files:
        .github/hooks/probe.json: &hook
          version: 1
          hooks: { "{event}": [{ type: command, bash: "{command}", matcher: "{matcher}", timeoutSec: "{timeout}" }] }
      env: { GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: "true" }
    user_hook:
      parameters: [event, command]
      defaults: { matcher: null, timeout: null }
      files: { ~/.copilot/hooks/probe.json: *hook }
    start_in: { parameters: [folder], args: [-C, "{folder}"] }
    default_permissions: { without_args: [--yolo] }
    deny_command: { parameters: [program], args: ["--deny-tool=shell({program}:*)"] }
    text_output: { without_args: [--output-format], args: [--silent] }
    bearer_token:
      parameters: [token]
      env: { COPILOT_PROVIDER_API_KEY: null, COPILOT_PROVIDER_BEARER_TOKEN: "{token}" }
  actions:
    skill: { call: { tool: skill, arguments: { skill: "{name}" } } }
    read_start: { call: { tool: view, arguments: { path: "/workspace/{path}", view_range: [1, 10] } } }
    view_image: { read: "{path}" }
    start_subagent: { delegate: "{prompt}" }
    # It hands a subagent's answer over by itself.
    wait_for_subagent: { say: Done. }
  terms:
    event_field: hook_event_name
    instructions: AGENTS.md
    user_instructions: ~/.copilot/copilot-instructions.md
    skills: .github/skills
    user_skills: ~/.copilot/skills
    mcp_prefix: "{server}-"
    usual_roles: [system, user, assistant, tool]
    messages: /messages/*
    final_event: result
