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
logs: [.codex/sessions]
masks:
  noise: ["Chunk ID: .*", "Wall time: .*", '_unix_ms":\d+']
  decoration: ["Original token count: .*"]
conventions:
  skills: .agents/skills
  declared:
    mcp_servers: { .codex/config.toml: /mcp_servers, ~/.codex/config.toml: /mcp_servers }
    hooks: { .codex/hooks.json: /hooks, ~/.codex/hooks.json: /hooks }
    skills: [.agents/skills, ~/.agents/skills, ~/.codex/skills]
    instructions: [AGENTS.md, AGENTS.override.md, ~/.codex/AGENTS.md]
