question: the provider refuses a subagent's calls
loss: A subagent's failure is hidden, or ends the task
solution:
  - use: { start_subagent: { prompt: Survey the birds. } }
  - use: wait_for_subagent
stage:
  subagents:
    - faults: [repeat: { times: 20, of: { error: { status: 400, message: "{marker:reason}" } } }]
launch: { stop_when_idle: 45s }
expect:
  - { observe: received, markers: reason, called: the reason }
  - { observe: exit_code, is: 0 }
