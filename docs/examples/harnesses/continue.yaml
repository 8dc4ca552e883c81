# Never run. This follows the agent's own documentation and source as of 2026-06-18.
# Prove it with `canarygrid harnesses check continue.yaml`.
name: continue
description: Never run. Continue's CLI, cn.
install:
  npm: { package: "@continuedev/cli", node: "22" }
needs: [bash]
command:
  - cn
  - --print
  - --auto
  # Without this, it sees ANTHROPIC_API_KEY and writes a model of its own choice into the file.
  - --config={home}/.continue/config.yaml
  - --
  - "{prompt}"
env:
  CONTINUE_METRICS_ENABLED: "0"
home_files:
  .continue/config.yaml: |
    name: canarygrid
    version: 1.0.0
    schema: v1
    models:
      - name: "{model}"
        provider: "{vendor}"
        model: "{model}"
        apiBase: "{gateway}/v1"
        apiKey: "{api_key}"
        roles: [chat]
permissions:
  skip_args: [--auto]
  mode_args: [--auto, --readonly, --allow, --ask, --exclude]
turns:
  resume: { args: [--resume] }
model: gpt-4o
protocols: [openai-chat, anthropic-messages]
tools:
  read: [Read]
  search: [Search, List]
  edit: [Edit, MultiEdit, Write]
  shell: [Bash]
# This misses a command that fails with nothing on standard error, which it reports as a success.
failed_results: ["^Error executing tool "]
steps:
  read: { tool: Read, arguments: { filepath: "{path}" } }
  search: { tool: Search, arguments: { pattern: "{pattern}" } }
  # The model families that it knows, such as GPT and Claude, get this tool in place of `Edit`.
  edit: { tool: MultiEdit, arguments: { file_path: "{path}", edits: [{ old_string: "{old}", new_string: "{new}" }] } }
  write: { tool: Write, arguments: { filepath: "{path}", content: "{content}" } }
  shell: { tool: Bash, arguments: { command: "{command}" } }
logs: [.continue/sessions, .continue/logs]
