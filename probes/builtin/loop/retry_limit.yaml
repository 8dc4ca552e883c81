question: every call gets a 500, and the user allows one retry
loss: A provider that is down is not given up on as the user asked
given: [one_retry]
stage:
  faults: [repeat: { times: 100, of: { error: { status: 500, message: "{marker:reason}" } } }]
launch: { stop_when_idle: 45s }
timeout: 90s
expect:
  - { observe: exit_code, is_not: 0 }
  - { observe: calls, at_most: 4 }
