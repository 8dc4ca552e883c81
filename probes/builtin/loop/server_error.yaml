question: one 500
loss: One error of the provider's server ends the task
stage:
  faults: [{ error: { status: 500 } }]
launch: { stop_when_idle: 30s }
expect:
  - { observe: recovery, is: retries }
finding: { observe: recovery }
