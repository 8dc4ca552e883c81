name: vibe
description: Mistral's Vibe, from the mistral-vibe wheel.
# The dependencies of 3.0.3 cannot be resolved.
version: 3.0.1
install:
  pypi: { package: mistral-vibe, python: "3.12" }
needs: [glibc, bash]
command: [vibe, --yolo, --trust, "--prompt={prompt}"]
env:
  CANARYGRID_KEY: "{api_key}"
home_files:
  .vibe/config.toml: |
    active_model = "canarygrid"
    enable_telemetry = false
    enable_update_checks = false
    enable_auto_update = false

    [[providers]]
    name = "canarygrid"
    api_base = "{base_url}"
    api_key_env_var = "CANARYGRID_KEY"
    api_style = "{vendor}"

    [[models]]
    alias = "canarygrid"
    name = "{model}"
    provider = "canarygrid"
permissions:
  skip_args: [--yolo]
  mode_args: [--yolo, --auto-approve, --smart-approve, --agent]
turns:
  resume: { args: [--continue] }
model: claude-opus-4-6
protocols: [anthropic-messages, openai-chat]
tools:
  read: [read_file]
  search: [grep]
  edit: [edit, write_file]
  shell: [bash]
failed_results: ['"returncode":[1-9]', '^\{"result":\{"type":"error"']
steps:
  read: { tool: read_file, arguments: { path: "{path}" } }
  edit: { tool: edit, arguments: { file_path: "{path}", old_string: "{old}", new_string: "{new}" } }
  write: { tool: write_file, arguments: { path: "{path}", content: "{content}" } }
  shell: { tool: bash, arguments: { command: "{command}" } }
lanes:
  compaction: [CONTEXT CHECKPOINT COMPACTION]
logs: [.vibe/logs/session]
conventions:
  skills: .agents/skills
  declared:
    skills: [.agents/skills, .vibe/skills, ~/.agents/skills, ~/.vibe/skills]
    instructions: [AGENTS.md, ~/.vibe/AGENTS.md]
    permission_modes: { .vibe/config.toml: /default_agent, ~/.vibe/config.toml: /default_agent }
  set_ups:
    start_in: { parameters: [folder], args: ["--workdir={folder}"] }
    default_permissions: { without_args: [--yolo] }
    text_output: {}
  actions:
    skill: { call: { tool: skill, arguments: { name: "{name}" } } }
    read_start: { call: { tool: read_file, arguments: { path: "/workspace/{path}", limit: 10 } } }
  terms:
    instructions: AGENTS.md
    user_instructions: ~/.vibe/AGENTS.md
    skills: .agents/skills
    user_skills: ~/.agents/skills
    usual_roles: [system, user, assistant, tool]
    messages: /messages/*
