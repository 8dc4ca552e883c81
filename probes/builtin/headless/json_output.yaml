question: the result as one JSON object
loss: The JSON result is not as scripts expect it
given: [json_output]
solution: [shell: echo noise, say: "{markers:answer:100}"]
expect:
  - { observe: stdout, count: (?m)^.+$, is: 1, called: the number of lines of output }
  - { observe: { events: "{term:answer}" }, markers: answer, called: the result }
  - { observe: event_fields, only: "{term:documented_fields}", worse: lower }
  - { observe: exit_code, is: 0 }
