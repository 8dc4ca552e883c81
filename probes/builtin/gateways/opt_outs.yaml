question: the user turns off caching, thinking and the billing line
loss: A variable that shapes the request is ignored
harnesses: [claude-code]
launch:
  env:
    DISABLE_PROMPT_CACHING: "1"
    MAX_THINKING_TOKENS: "0"
    CLAUDE_CODE_ATTRIBUTION_HEADER: "0"
    CLAUDE_CODE_MAX_OUTPUT_TOKENS: "4096"
    CLAUDE_CODE_EXTRA_BODY: '{"team": "birds"}'
    ANTHROPIC_BETAS: house-beta
expect:
  - { observe: { field: /*/*/cache_control }, count: ., is: 0, called: the number of cache marks on the prompt }
  - { observe: { field: /messages/*/content/*/cache_control }, count: ., is: 0, called: the number of cache marks on messages }
  - { observe: { field: /thinking/type }, count: enabled|adaptive, is: 0, called: the number of requests with thinking }
  - { observe: system_prompt, lacks: x-anthropic-billing-header }
  - { observe: { field: /max_tokens }, is: 4096, called: the limit on output }
  - { observe: { field: /team }, is: birds, called: the user's own field }
  - { observe: { header: anthropic-beta }, matches: house-beta }
