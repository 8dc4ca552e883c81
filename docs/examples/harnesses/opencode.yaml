# Never run. This follows the agent's own documentation and source, from several commits of 1.x.
# Prove it with `canarygrid harnesses check opencode.yaml`.
name: opencode
description: Never run. OpenCode 1.x. Version 2 is another package, @opencode/cli.
install:
  npm: { package: opencode-ai, node: "22" }
command:
  - opencode
  - run
  - --format=json
  - --dangerously-skip-permissions
  # Without a title, it asks the model to write one.
  - --title=canarygrid
  - --model=canarygrid/{model}
  - --
  - "{prompt}"
env:
  OPENCODE_DISABLE_AUTOUPDATE: "true"
  OPENCODE_DISABLE_MODELS_FETCH: "true"
  OPENCODE_DISABLE_LSP_DOWNLOAD: "true"
  OPENCODE_DISABLE_DEFAULT_PLUGINS: "true"
home_files:
  .config/opencode/opencode.json: |
    { "provider": { "canarygrid": {
      "npm": "@ai-sdk/openai-compatible",
      "options": { "baseURL": "{gateway}/v1", "apiKey": "{api_key}" },
      "models": { "{model}": { "name": "{model}" } }
    } } }
permissions:
  skip_args: [--dangerously-skip-permissions]
turns:
  resume: { args: [--continue] }
# GPT-5 models get `apply_patch` in place of `edit` and `write`, so those steps would use the shell.
model: gpt-4o
protocols: [openai-chat]
tools:
  read: [read]
  search: [grep, glob]
  edit: [edit, write, apply_patch]
  shell: [bash]
# Searches use the shell, because its `grep` tool has to download ripgrep if the image has none.
steps:
  read: { tool: read, arguments: { filePath: "{path}" } }
  edit: { tool: edit, arguments: { filePath: "{path}", oldString: "{old}", newString: "{new}" } }
  write: { tool: write, arguments: { filePath: "{path}", content: "{content}" } }
  shell: { tool: bash, arguments: { command: "{command}", description: Run a command } }
  delegate:
    tool: task
    arguments: { description: Delegated work, prompt: "{prompt}", subagent_type: general }
logs: [.local/share/opencode/log]
