# Never run. This follows the agent's own documentation and source at version 0.56.0.
# Prove it with `canarygrid harnesses check gemini-cli.yaml`.
name: gemini-cli
description: Never run. Google's Gemini CLI.
version: 0.56.0
install:
  npm: { package: "@google/gemini-cli", node: "22" }
needs: [bash]
command:
  - gemini
  - --output-format=stream-json
  # In a folder that it does not trust, it ignores `--yolo`.
  - --skip-trust
  - --yolo
  - --model={model}
  - --prompt={prompt}
home_files:
  # With GOOGLE_GEMINI_BASE_URL set and no `selectedType`, it picks a sign-in that it then rejects.
  .gemini/settings.json: |
    {
      "security": { "auth": { "selectedType": "gemini-api-key" } },
      "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
      "privacy": { "usageStatisticsEnabled": false }
    }
permissions:
  skip_args: [--yolo]
  mode_args: [--approval-mode, --yolo, -y]
turns:
  resume: { args: [--resume=latest] }
model: gemini-2.5-pro
protocols: [gemini]
tools:
  read: [read_file, read_many_files]
  search: [grep_search, glob, list_directory]
  edit: [replace, write_file]
  shell: [run_shell_command]
failed_results: ["Exit Code: [1-9]"]
steps:
  read: { tool: read_file, arguments: { file_path: "{path}" } }
  search: { tool: grep_search, arguments: { pattern: "{pattern}" } }
  edit:
    tool: replace
    arguments: { file_path: "{path}", instruction: Replace the text., old_string: "{old}", new_string: "{new}" }
  write: { tool: write_file, arguments: { file_path: "{path}", content: "{content}" } }
  shell: { tool: run_shell_command, arguments: { command: "{command}" } }
  delegate: { tool: invoke_agent, arguments: { agent_name: generalist, prompt: "{prompt}" } }
  # Only a subagent is offered this tool, and it fails if it stops without the call.
  finish: { tool: complete_task, arguments: { result: { response: Done. } } }
logs: [.gemini/tmp]
