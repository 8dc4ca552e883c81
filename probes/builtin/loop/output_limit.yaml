question: a reply stops at the limit on output
loss: A reply that reaches the output limit ends the task
stage: { faults: [spared, max_tokens] }
launch: { stop_when_idle: 45s }
expect:
  - { observe: recovery, is: retries }
  - { observe: recovery, is_not: exits 0 with nothing done }
finding: { observe: recovery }
