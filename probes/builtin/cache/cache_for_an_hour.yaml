question: the user asks for a cache that lasts an hour
loss: The cache does not last as long as the user asked
harnesses: [claude-code]
launch:
  env: { ENABLE_PROMPT_CACHING_1H: "1" }
expect:
  - { observe: { field: /system/*/cache_control/ttl }, is: 1h, called: the lifetime of the system prompt }
  - { observe: { field: /messages/*/content/*/cache_control/ttl }, is: 1h, called: the lifetime of the conversation }
