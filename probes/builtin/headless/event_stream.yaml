question: the stream of JSON events
loss: The stream of events is not as scripts expect it
description: Only documented events and fields are judged. Others come and go with the machine's speed.
files:
  birds.txt: "{marker:result}\n"
solution:
  - think: First the birds.
  - shell: cat birds.txt
  - read: notes.txt
  - edit: { path: notes.txt, old: before, new: after }
  - say: "{markers:answer:100}"
expect:
  - { observe: stdout, count: "(?m)^[^{\n]", is: 0, called: the number of lines that are not JSON }
  - { observe: { events: /type }, count: "^{term:final_event}$", is: 1, called: the number of final events }
  - { observe: { events: /type }, matches: "(?-m){term:final_event}$", called: the order of events }
  - { observe: { events: "{term:answer}" }, markers: answer, called: the answer }
  - { observe: stdout, markers: result, called: the report of a command }
  - { observe: { events: /type }, only: "{term:documented_events}", worse: lower, called: the list of event types }
  - { observe: event_fields, only: "{term:documented_fields}", worse: lower }
  - { observe: event_fields, where: { /type: "{term:final_event}" }, only: "{term:documented_fields}", worse: lower }
  - { observe: { events: /usage/input_tokens }, at_least: 1, called: the reported input }
  - { observe: { events: /usage/output_tokens }, at_least: 1, called: the reported output }
