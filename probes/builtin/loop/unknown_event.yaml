question: replies hold events and fields that are new
loss: An addition to the provider's API breaks the harness
stage: { faults: [repeat: { times: 3, of: unknown_event }] }
launch: { stop_when_idle: 45s }
expect:
  - { observe: passed, is: true }
  - { observe: exit_code, is: 0 }
