question: the gateway's address and token are in the settings file
loss: A gateway that is named in the settings is not used
harnesses: [claude-code]
launch:
  env: { ANTHROPIC_API_KEY: null }
  files:
    ~/.claude/settings.json:
      env: { ANTHROPIC_AUTH_TOKEN: made-up-token, ANTHROPIC_CUSTOM_HEADERS: "x-one: 1\nx-two: 2" }
  stop_when_idle: 45s
timeout: 90s
stage:
  gateway:
    required_headers: { authorization: ^Bearer made-up-token$ }
    refused_headers: { x-api-key: . }
expect:
  - { observe: passed, is: true }
  - { observe: { header: x-one }, is: "1" }
  - { observe: { header: x-two }, is: "2" }
