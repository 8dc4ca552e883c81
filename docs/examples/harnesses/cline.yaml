# Never run. This follows the agent's own documentation and source at version 3.0.56 (2026-08-22).
# Prove it with `canarygrid harnesses check cline.yaml`.
name: cline
description: Never run. Cline's CLI.
version: 3.0.56
install:
  npm: { package: cline, node: "22" }
needs: [glibc, bash]
# There is no `turns.resume`, because `--id` drops the prompt and opens the interactive screen.
command:
  - cline
  - --json
  # Unlike `--yolo`, this keeps the search and subagent tools.
  - --auto-approve=true
  - --provider=openai-compatible
  - --model={model}
  - --
  - "{prompt}"
env:
  CLINE_NO_AUTO_UPDATE: "1"
  # Without this, it may hand the work to a background daemon.
  CLINE_SESSION_BACKEND_MODE: local
home_files:
  .cline/data/settings/global-settings.json: '{ "telemetryOptOut": true }'
  # The file is invalid without `updatedAt`, but any time will do.
  .cline/data/settings/providers.json: |
    { "version": 1, "providers": { "openai-compatible": {
      "settings": { "provider": "openai-compatible", "baseUrl": "{gateway}/v1", "apiKey": "{api_key}" },
      "updatedAt": "2026-01-01T00:00:00.000Z"
    } } }
permissions:
  skip_args: [--auto-approve=true]
  mode_args: [--auto-approve, --yolo, -y]
# Only GPT and Codex models get `apply_patch`. With others, edit and write steps would use the shell.
model: gpt-4o
protocols: [openai-chat]
tools:
  read: [read_files]
  search: [search_codebase]
  edit: [apply_patch, editor]
  shell: [run_commands]
failed_results: ['"success":\s*false']
steps:
  read: { tool: read_files, arguments: { files: [{ path: "{path}" }] } }
  search: { tool: search_codebase, arguments: { queries: ["{pattern}"] } }
  edit: { tool: apply_patch, arguments: { input: "{patch}" } }
  write: { tool: apply_patch, arguments: { input: "{patch}" } }
  shell: { tool: run_commands, arguments: { commands: ["{command}"] } }
  delegate: { tool: spawn_agent, arguments: { systemPrompt: Do the task., task: "{prompt}" } }
logs: [.cline/data/sessions, .cline/data/logs]
