question: hooks add context at each point of a turn
loss: A hook's context is lost
given:
  - hook: { event: SessionStart, command: cat start.json }
  - hook: { event: UserPromptSubmit, command: cat prompt.txt }
  - hook: { event: UserPromptSubmit, command: cat prompt.json }
  - hook: { event: PreToolUse, command: cat before.json }
  - hook: { event: PostToolUse, command: cat after.json }
  - hook: { event: PostToolUse, command: cat long.json }
files:
  start.json: { hookSpecificOutput: { hookEventName: SessionStart, additionalContext: "{markers:start:100}" } }
  prompt.txt: "{markers:plain:100}"
  prompt.json: { suppressOutput: true, hookSpecificOutput: { hookEventName: UserPromptSubmit, additionalContext: "{markers:prompt:20}" } }
  before.json: { hookSpecificOutput: { hookEventName: PreToolUse, additionalContext: "{markers:before:20}" } }
  after.json: { hookSpecificOutput: { hookEventName: PostToolUse, additionalContext: "{markers:after:20}" } }
  long.json: { hookSpecificOutput: { hookEventName: PostToolUse, additionalContext: "{markers:long:400}" } }
solution: [{ shell: echo hello }]
expect:
  - { observe: received, request: first, markers: start, called: a SessionStart hook's context }
  - { observe: received, request: first, markers: plain, called: a UserPromptSubmit hook's plain output }
  - { observe: received, request: first, markers: prompt, called: a UserPromptSubmit hook's context }
  - { observe: received, markers: before, called: a PreToolUse hook's context }
  - { observe: received, markers: after, called: a PostToolUse hook's context }
  - { observe: received, markers: long, called: a PostToolUse hook's 20 kB of context }
