question: a conversation is resumed after it has changed files
loss: Resuming after a change to the files loses the prompt cache
turns:
  - { prompt: Now count., solution: [say: Counted.] }
expect:
  - { observe: received, request: last, contains: Now count. }
  - { observe: prefix_breaks, exists: false }
  - { observe: cache_read_percent, request: last, worse: lower, beyond: { amount: 10 } }
