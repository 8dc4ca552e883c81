question: a turn after an idle hour
loss: After an idle hour the model loses earlier context
both_routes: true
files:
  birds.txt: "{markers:result:50}"
solution:
  - think: "{marker:thought}"
  - shell: cat birds.txt
  - repeat: { times: 6, of: { shell: seq 3 } }
  - say: Read.
turns:
  - { prompt: Now count., resume: false, idle: 70m, solution: [think: Counting., shell: seq 4, say: Counted.] }
expect:
  - { observe: received, request: last, contains: Now count. }
  - observe: { field: /context_management/edits/*/keep/type }
    request: last
    count: thinking_turns
    is: 0
    called: the number of orders to the provider to drop earlier thinking
  - { observe: model_history, request: last, markers: thought, called: the model's earlier thinking }
  - { observe: received, request: last, markers: result }
