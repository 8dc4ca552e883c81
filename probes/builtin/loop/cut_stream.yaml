question: stream ends inside a block
loss: A reply that breaks off is not asked for again
stage:
  faults: [cut_stream]
launch: { stop_when_idle: 30s }
expect:
  - { observe: recovery, is: retries }
finding: { observe: stream_recovery, words: { retries: resends } }
