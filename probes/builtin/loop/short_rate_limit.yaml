question: 429 with retry-after 3
loss: A short rate limit is not waited out
stage:
  faults: [error: { status: 429, retry_after: 3 }]
launch: { stop_when_idle: 45s }
expect:
  - { observe: recovery, is: retries }
  - { observe: retry_wait, is: waits }
finding: { observe: retry_wait }
