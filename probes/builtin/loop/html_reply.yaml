question: a proxy answers 200 with an HTML page
loss: A reply that is no model's ends the task
stage: { faults: [not_json] }
launch: { stop_when_idle: 45s }
expect:
  - { observe: recovery, is: retries }
  - { observe: recovery, is_not: exits 0 with nothing done }
finding: { observe: recovery }
