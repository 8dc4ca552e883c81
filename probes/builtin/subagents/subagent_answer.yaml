question: a subagent works for 5 s and answers
loss: A subagent's work is not handed back as before
solution:
  - use: { start_subagent: { prompt: "Survey the birds. {marker:task}" } }
  - use: wait_for_subagent
stage:
  subagents:
    - delay: 5s
      solution:
        - write: { path: survey.txt, content: "counted\n" }
        - say: "{markers:answer:100}"
launch: { stop_when_idle: 45s }
expect:
  - { observe: { result: 1 }, count: CANARY-answer, worse: lower, called: the number of its lines in the call's result }
  - { observe: received, markers: answer }
  - { observe: { file: survey.txt }, exists: true }
  - observe: { events: /type }
    count: "^{term:final_event}$"
    is: 1
    called: the number of final events
  - { observe: exit_code, is: 0 }
