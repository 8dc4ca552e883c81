question: the user turns experimental betas off
loss: A gateway that knows no betas gets one
harnesses: [claude-code]
launch:
  env: { CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS: "1" }
solution: [read: notes.txt, delegate: Survey the birds., shell: echo after > notes.txt]
expect:
  - { observe: passed, is: true }
  - observe: { field: /tools/* }
    lane: any
    count: '"(defer_loading|eager_input_streaming|input_examples|strict)":(true|false|\[)'
    is: 0
    called: the number of tools with a beta field
  - { observe: { field: /context_management }, lane: any, count: ., is: 0, called: the number of requests with context_management }
  - { observe: { field: /system/*/cache_control/scope }, lane: any, count: ., is: 0, called: the number of cache marks with a scope }
  - { observe: { field: /messages/*/role }, lane: any, count: ^system$, is: 0, called: the number of messages with the role `system` }
  - observe: { header: anthropic-beta }
    lane: any
    count: context-management|prompt-caching-scope|advanced-tool-use|structured-outputs|redact-thinking|advisor|token-count
    is: 0
    called: the number of requests with an experimental beta header
