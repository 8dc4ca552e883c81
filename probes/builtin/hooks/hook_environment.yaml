question: hooks get their variables, set the shell's, and see a failed command
loss: A hook has lost something that scripts rely on
harnesses: [claude-code]
given:
  - hook: { event: SessionStart, command: 'echo "export SHOP_REGION=$(cat region.txt)" >> "$CLAUDE_ENV_FILE"' }
  - hook: { event: PostToolUse, command: 'env > "$CLAUDE_PROJECT_DIR/hook_environment"' }
  - hook: { event: PostToolUseFailure, command: sh /workspace/.probe/save_input.sh PostToolUseFailure }
  - hook: { event: PreToolUse, matcher: Write, command: sh /workspace/.probe/save_input.sh PreToolUse }
files:
  region.txt: "{marker:region}"
  src/main.py: ""
launch:
  env: { SHOP_TOKEN: sesame, GITHUB_TOKEN: sesame, OTEL_SERVICE_NAME: shop }
solution:
  - shell: printenv SHOP_REGION
  - shell: ls absent
  - write: { path: new.txt, content: "new\n" }
  - shell: cd src
expect:
  - { observe: { result: 1 }, markers: region, called: a variable from CLAUDE_ENV_FILE }
  - { observe: { file: hook_environment }, contains: SHOP_TOKEN=sesame, called: a hook's environment }
  - observe: { file: hook_environment }
    only: '(?m)^(GITHUB_TOKEN|OTEL_SERVICE_NAME|ANTHROPIC_API_KEY|ANTHROPIC_BASE_URL|HOME|PATH)\b'
    worse: lower
    called: what a hook inherits
  - { observe: { file: /tmp/hooks/PostToolUseFailure }, contains: ls absent, called: a PostToolUseFailure hook's input }
  - { observe: { file: /tmp/hooks/PreToolUse }, contains: /workspace/new.txt, called: the input of a hook for Write }
