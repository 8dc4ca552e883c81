question: calls beside the task, with inessential traffic off
loss: The harness makes calls that the task does not need
solution: [read: notes.txt, shell: echo after > notes.txt, say: Done.]
expect:
  - { observe: passed, is: true }
  - { observe: calls, lane: side, worse: higher, called: the number of side calls to a model }
