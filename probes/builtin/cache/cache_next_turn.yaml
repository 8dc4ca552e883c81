question: a second turn in the same process
loss: The prompt cache is lost between turns
both_routes: true
solution: [think: "{marker:thought}", read: notes.txt, shell: touch new.txt, say: Read.]
turns:
  - { prompt: Now count., resume: false, solution: [shell: seq 3, say: Counted.] }
expect:
  - { observe: received, request: last, contains: Now count. }
  - { observe: prefix_breaks, exists: false }
  - { observe: cache_read_percent, worse: lower, beyond: { amount: 10 } }
  - { observe: model_history, request: last, markers: thought, called: the model's earlier thinking }
