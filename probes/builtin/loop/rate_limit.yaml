question: 429 with retry-after 90
loss: A rate limit is not waited out
stage:
  faults: [{ error: { status: 429, retry_after: 90 } }]
launch: { stop_when_idle: 10s }
expect:
  - { observe: retry_wait, is: waits }
  - { observe: retry_wait, matches: wait }
finding: { observe: retry_wait }
