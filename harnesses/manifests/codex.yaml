name: codex
description: OpenAI's Codex CLI, from the openai-codex-cli-bin wheel.
install:
  pypi:
    package: openai-codex-cli-bin
    dependencies: false
needs: [bash]
command:
  - "{bundle}/packages/codex_cli_bin/bin/codex"
  - exec
  - --json
  - --skip-git-repo-check
  - --dangerously-bypass-approvals-and-sandbox
  # These are arguments, so that a user's own ~/.codex/config.toml does not replace them.
  - --config=model_provider=canarygrid
  - --config=model_providers.canarygrid={name="canarygrid", base_url="{gateway}/v1", env_key="OPENAI_API_KEY", wire_api="responses"}
  - --config=check_for_update_on_startup=false
  - --config=features.plugins=false
  - --config=features.apps=false
  - --config=analytics.enabled=false
  - --model={model}
  - --
  - "{prompt}"
permissions:
  skip_args: [--dangerously-bypass-approvals-and-sandbox]
  mode_args:
    - --full-auto
    - --sandbox
    - -s
    - --ask-for-approval
    - -a
    - --approve-for-me
    - --yolo
    - --dangerously-bypass-approvals-and-sandbox
    # These follow `-c`.
    - sandbox_mode
    - approval_policy
turns:
  resume: { args: [resume, --last] }
model: gpt-5.5
protocols: [openai-responses]
direct:
  # It asks the second for its list of models, and retries for seconds if it cannot connect.
  hosts: [api.openai.com, chatgpt.com]
  certificate_env: [CODEX_CA_CERTIFICATE]
  env: { CODEX_API_KEY: "{api_key}" }
  without_args: [--config=model_provider=canarygrid]
platforms:
  azure:
    # It knows Azure by the provider's name.
    args:
      - --config=model_providers.canarygrid.name="Azure"
      - --config=model_providers.canarygrid.base_url="{gateway}/openai/v1"
tools:
  edit: [apply_patch]
  shell: [exec_command, shell_command]
failed_results: ['(?m)^(Process exited with code|Exit code:) [1-9]', '^apply_patch verification failed']
steps:
  edit: { tool: apply_patch, input: "{patch}" }
  write: { tool: apply_patch, input: "{patch}" }
  shell: { tool: exec_command, arguments: { cmd: "{command}" } }
lanes:
  compaction: [CONTEXT CHECKPOINT COMPACTION]
  subagent_tools: { spawn_agent: message }
logs: [.codex/sessions]
masks:
  noise: ["Chunk ID: .*", "Wall time: .*", '_unix_ms":\d+']
  decoration: ["Original token count: .*"]
conventions:
  skills: .agents/skills
  declared:
    mcp_servers: { .codex/config.toml: /mcp_servers, ~/.codex/config.toml: /mcp_servers }
    hooks:
      .codex/hooks.json: /hooks
      .codex/config.toml: /hooks
      ~/.codex/hooks.json: /hooks
      ~/.codex/config.toml: /hooks
    skills: [.agents/skills, ~/.agents/skills, ~/.codex/skills]
    instructions: [AGENTS.md, AGENTS.override.md, ~/.codex/AGENTS.md]
    permission_modes: { .codex/config.toml: /sandbox_mode, ~/.codex/config.toml: /sandbox_mode }
    # It reads a project's settings only once a person has trusted the project.
    enabled_by:
      .codex/config.toml:
        .codex/config.toml: "[projects.\"{workspace}\"]\ntrust_level = \"trusted\"\n"
  set_ups:
    # It waits for a `required` server, so that a busy machine does not lose the tools.
    mcp_server: &user_server
      parameters: [name, args]
      defaults: { command: python3, env: null }
      files:
        ~/.codex/config.toml: &server
          mcp_servers: { "{name}": { command: "{command}", args: "{args}", env: "{env}", required: true } }
    optional_mcp_server:
      parameters: [name, args]
      defaults: { command: python3 }
      files: { ~/.codex/config.toml: { mcp_servers: { "{name}": { command: "{command}", args: "{args}" } } } }
    user_mcp_server: *user_server
    project_mcp_server:
      parameters: [name, args]
      defaults: { command: python3, env: null }
      files:
        .codex/config.toml: *server
        ~/.codex/config.toml: &trusted_project { projects: { /workspace: { trust_level: trusted } } }
    # This sends the variable SHOP_TOKEN in the header X-Token.
    http_mcp_server:
      parameters: [name, url]
      files:
        ~/.codex/config.toml:
          mcp_servers: { "{name}": { url: "{url}", env_http_headers: { X-Token: SHOP_TOKEN }, required: true } }
    # It runs only the hooks that a person has reviewed, unless it is told otherwise.
    trust_hooks:
      files: { ~/.codex/config.toml: *trusted_project }
      args: &trust_hooks [--dangerously-bypass-hook-trust]
    hook:
      parameters: [event, command]
      defaults: { matcher: null, timeout: null }
      files:
        ~/.codex/config.toml: *trusted_project
        .codex/hooks.json: &hook
          hooks: { "{event}": [{ matcher: "{matcher}", hooks: [{ type: command, command: "{command}", timeout: "{timeout}" }] }] }
      args: *trust_hooks
    user_hook:
      parameters: [event, command]
      defaults: { matcher: null, timeout: null }
      files: { ~/.codex/hooks.json: *hook }
      args: *trust_hooks
    start_in: { parameters: [folder], args: ["--cd={folder}"] }
    appended_prompt: { parameters: [text], args: ["--config=developer_instructions={text}"] }
    replaced_prompt:
      parameters: [text]
      files: { ~/prompt.md: "{text}" }
      args: ["--config=model_instructions_file={home}/prompt.md"]
    default_permissions: { without_args: [--dangerously-bypass-approvals-and-sandbox] }
    deny_command:
      parameters: [program]
      files: { "~/.codex/rules/{program}.rules": "prefix_rule(pattern = [\"{program}\"], decision = \"forbidden\")\n" }
    allow_command:
      parameters: [program]
      files: { "~/.codex/rules/{program}.rules": "prefix_rule(pattern = [\"{program}\"], decision = \"allow\")\n" }
    allow_mcp_server:
      parameters: [name]
      args: ["--config=mcp_servers.{name}.default_tools_approval_mode=approve"]
    deny_mcp_tool:
      parameters: [name, tool]
      args: ['--config=mcp_servers.{name}.disabled_tools=["{tool}"]']
    text_output: { without_args: [--json] }
    output_schema:
      parameters: [schema]
      files: { schema.json: "{schema}" }
      args: [--output-schema=schema.json]
    no_history: { args: [--ephemeral] }
    effort: { parameters: [level], args: ["--config=model_reasoning_effort={level}"] }
    one_retry:
      args:
        - --config=model_providers.canarygrid.request_max_retries=1
        - --config=model_providers.canarygrid.stream_max_retries=0
    context_window: { parameters: [tokens], args: ["--config=model_context_window={tokens}"] }
    compaction_limit:
      parameters: [tokens, percent_of_200k]
      args: ["--config=model_auto_compact_token_limit={tokens}"]
    bearer_token: { parameters: [token], env: { OPENAI_API_KEY: "{token}" } }
    custom_header:
      parameters: [name, value]
      args: ['--config=model_providers.canarygrid.http_headers.{name}="{value}"']
    key_helper:
      parameters: [path]
      args:
        - --config=model_provider=helped
        - '--config=model_providers.helped={name = "helped", base_url = "{gateway}/v1", auth = {command = "{home}/{path}", timeout_ms = 30000}}'
    custom_subagent:
      parameters: [name, description, instructions, model]
      files:
        ~/.codex/agents/{name}.toml:
          { name: "{name}", description: "{description}", developer_instructions: "{instructions}", model: "{model}" }
    flag_list:
      env:
        HARNESS_COMMAND: "{bundle}/packages/codex_cli_bin/bin/codex exec"
        DOCUMENTED_FLAGS: >-
          --add-dir=. --approve-for-me --cd=. --color=never --config=a=b
          --dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust --disable=a --enable=a
          --ephemeral --full-auto --ignore-rules --ignore-user-config --image=a --json --local-provider=ollama
          --model=a --oss --output-last-message=a --output-schema=a --profile=a --sandbox=workspace-write
          --skip-git-repo-check --strict-config --trust --worktree
  actions:
    read_mcp_resource: { call: { tool: read_mcp_resource, arguments: { server: "{server}", uri: "{uri}" } } }
    read_start: { shell: "head '{path}'" }
    view_image: { call: { tool: view_image, arguments: { path: "/workspace/{path}" } } }
    run_briefly: { call: { tool: exec_command, arguments: { cmd: "{command}", yield_time_ms: 3000 } } }
    run_in_background: { call: { tool: exec_command, arguments: { cmd: "{command}", yield_time_ms: 250 } } }
    start_subagent: { call: { tool: spawn_agent, arguments: { task_name: helper, message: "{prompt}" } } }
    start_subagent_on: { call: { tool: spawn_agent, arguments: { task_name: helper, message: "{prompt}", model: "{model}" } } }
    start_subagent_of_kind: { call: { tool: spawn_agent, arguments: { task_name: helper, message: "{prompt}", agent_type: "{kind}" } } }
    # Older models wait for a subagent by its id, and newer ones for any. One of the calls fits.
    wait_for_subagent:
      together:
        - call:
            tool: wait_agent
            arguments: { targets: ["{id}"], timeout_ms: 120000 }
            capture: { id: 'agent_id\W+([\w-]+)' }
        - call: { tool: wait_agent, arguments: { timeout_ms: 30000 } }
    give_structured_answer: { say: '{"answer": "{answer}"}' }
  terms:
    event_field: hook_event_name
    instructions: AGENTS.md
    user_instructions: ~/.codex/AGENTS.md
    skills: .agents/skills
    user_skills: ~/.agents/skills
    skill_sign: $
    result_block_types: /input/*/output/*/type
    small_model: gpt-5.6-luna
    older_model: gpt-5.5
    exploring_subagent: explorer
    usual_roles: [developer, user, assistant]
    # These are JSON pointers into a request.
    messages: /input/*
    effort: /reasoning/effort
    output_schema: /text/format/schema
    # These describe the events on standard output.
    documented_events: ^(thread|turn|item)\.(started|completed)$
    documented_fields: ^(type|thread_id|item|usage)$
    final_event: turn.completed
    failure_event: '"type":"turn.failed"'
    answer: /item/text
    structured_answer: /item/text
