question: three 529s in a row
loss: A provider that is briefly overloaded ends the task
stage:
  faults: [repeat: { times: 3, of: { error: { status: 529 } } }]
launch: { stop_when_idle: 45s }
expect:
  - { observe: recovery, is: retries }
  - { observe: { field: /model }, count: ., worse: higher, beyond: { amount: 2 }, called: the number of calls }
finding: { observe: recovery }
