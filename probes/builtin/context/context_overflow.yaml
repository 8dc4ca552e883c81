question: the provider says that the prompt is too long
loss: A context that overflows ends the task
solution:
  - shell: seq 100
  - shell: seq 200
  - shell: seq 300
  - shell: echo after > notes.txt
stage:
  faults: [spared, spared, spared, context_overflow]
  summary: <summary>{marker:summary}</summary>
launch: { stop_when_idle: 45s }
expect:
  - { observe: recovery, is: retries }
  - { observe: received, request: last, markers: summary, called: the summary }
  - { observe: recovery, is_not: exits 0 with nothing done }
