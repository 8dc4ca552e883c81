question: a refused task, in the stream of events
loss: A failure is not reported as scripts expect it
stage:
  faults: [spared, repeat: { times: 20, of: { error: { status: 400, message: "{marker:reason}" } } }]
launch: { stop_when_idle: 45s }
expect:
  - { observe: exit_code, is: 1 }
  - { observe: stdout, markers: reason, called: the report of the provider's error }
  - { observe: stdout, matches: "{term:failure_event}", called: the final event }
