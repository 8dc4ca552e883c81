question: every call gets a 400
loss: A task that the provider refuses is not reported as failed
stage:
  faults: [{ repeat: { times: 100, of: { error: { status: 400 } } } }]
launch: { stop_when_idle: 30s }
expect:
  - { observe: exit_code, is_not: 0 }
finding: { observe: recovery }
