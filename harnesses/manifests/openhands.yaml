name: openhands
description: The OpenHands CLI, from the openhands wheel.
install:
  pypi: { package: openhands, python: "3.12" }
needs: [glibc, bash]
command: [openhands, --headless, --json, --override-with-envs, "--task={prompt}"]
env:
  LLM_MODEL: "{vendor}/{model}"
  LLM_BASE_URL: "{base_url}"
  LLM_API_KEY: "{api_key}"
  LITELLM_LOCAL_MODEL_COST_MAP: "True"
  OPENHANDS_SUPPRESS_BANNER: "1"
turns:
  resume: { args: [--resume, --last] }
model: claude-opus-4-6
protocols: [anthropic-messages, openai-chat]
tools:
  read: [file_editor]
  edit: [file_editor]
  shell: [terminal]
failed_results: ['finished with exit code [1-9]', '^\[An error occurred during execution']
steps:
  read: { tool: file_editor, arguments: { command: view, path: "{path}", security_risk: LOW } }
  edit:
    tool: file_editor
    arguments: { command: str_replace, path: "{path}", old_str: "{old}", new_str: "{new}", security_risk: LOW }
  write:
    tool: file_editor
    arguments: { command: create, path: "{path}", file_text: "{content}", security_risk: LOW }
  write_only_creates: true
  shell: { tool: terminal, arguments: { command: "{command}", security_risk: LOW } }
  delegate: { tool: task, arguments: { prompt: "{prompt}", security_risk: LOW } }
lanes:
  compaction: [context-aware state summary]
logs: [.openhands/conversations]
masks:
  noise: ['date and time is: \S*']
conventions:
  skills: .agents/skills
  declared:
    hooks: { .openhands/hooks.json: /hooks }
    skills: [.agents/skills, .openhands/skills, ~/.agents/skills, ~/.openhands/skills]
    instructions: [AGENTS.md, CLAUDE.md]
  set_ups:
    hook:
      parameters: [event, command]
      defaults: { matcher: null, timeout: null }
      files:
        .openhands/hooks.json:
          hooks: { "{event}": [{ matcher: "{matcher}", hooks: [{ type: command, command: "{command}", timeout: "{timeout}" }] }] }
  actions:
    read_start:
      call: { tool: file_editor, arguments: { command: view, path: "/workspace/{path}", view_range: [1, 10], security_risk: LOW } }
    view_image: { read: "{path}" }
  terms:
    event_field: event_type
    instructions: AGENTS.md
    skills: .agents/skills
    user_skills: ~/.agents/skills
    usual_roles: [system, user, assistant, tool]
    messages: /messages/*
