name: mini-swe-agent
version: 2.4.6
install:
  pypi:
    package: mini-swe-agent
    with: [litellm==1.81.10] # it crashes on the newest
command:
  - mini
  - --model={vendor}/{model}
  - --task={prompt}
  - --yolo
  - --exit-immediately
  - --output={home}/trajectory.json
env:
  MSWEA_CONFIGURED: "true"
  LITELLM_LOCAL_MODEL_COST_MAP: "True"
  MSWEA_COST_TRACKING: ignore_errors
model: gpt-4o
protocols: [openai-chat, anthropic-messages]
failed_results: ['"returncode": [1-9]']
steps:
  finish:
    tool: bash
    arguments: { command: echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT }
logs: [trajectory.json]
