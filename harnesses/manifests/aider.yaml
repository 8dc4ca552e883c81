name: aider
description: Aider, which edits through search-and-replace text rather than tool calls.
install:
  pypi:
    package: aider-chat
needs: [git]
command:
  - "{bundle}/bin/aider"
  - --model={vendor}/{model}
  - --message={prompt}
  - --test-cmd={test_command}
  - --auto-test
  - --yes-always
  # Streaming, Aider never asks the provider for usage.
  - --no-stream
  - --no-auto-commits
  - --no-check-update
  - --no-show-release-notes
  - --no-analytics
  - --no-show-model-warnings
  - --no-pretty
  - --no-fancy-input
  - --no-gitignore
  - --no-detect-urls
  - --chat-history-file={home}/chat-history.md
  - --input-history-file={home}/input-history
env:
  OPENAI_API_BASE: "{gateway}/v1"
  ANTHROPIC_API_BASE: "{gateway}"
  LITELLM_LOCAL_MODEL_COST_MAP: "True"
  PYTHONHASHSEED: "0"
home_files:
  # Without a fresh copy, Aider tries to download a price list.
  .aider/caches/model_prices_and_context_window.json: '{"none": {}}'
permissions:
  skip_args: [--yes-always]
turns:
  resume: { args: [--restore-chat-history] }
model: gpt-5.2
protocols: [openai-chat, anthropic-messages]
dialect: search-replace
lanes:
  compaction: [summarize this partial conversation]
logs: [chat-history.md]
reader: { format: aider-history, file: chat-history.md }
litter: [".aider*"]
masks:
  noise: ["- Platform: .*"]
