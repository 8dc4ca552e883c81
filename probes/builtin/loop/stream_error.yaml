question: a stream ends in an error event
loss: An error inside a stream ends the task
stage: { faults: [spared, stream_error: { type: overloaded_error }] }
launch: { stop_when_idle: 45s }
expect:
  - { observe: recovery, is: retries }
  - { observe: recovery, is_not: exits 0 with nothing done }
finding: { observe: recovery }
