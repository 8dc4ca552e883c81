question: a conversation is resumed in a new process
loss: A resumed conversation has lost its history
prompt: Look at the notes. {marker:prompt}
files:
  birds.txt: "{markers:result:50}"
solution: [shell: cat birds.txt, read: notes.txt, say: "{marker:answer}"]
turns:
  - prompt: Now bring them up to date.
    solution: [edit: { path: notes.txt, old: before, new: after }, say: Done.]
expect:
  - { observe: received, request: last, contains: Now bring them up to date. }
  - { observe: received, request: last, markers: prompt, called: the first prompt }
  - { observe: received, request: last, markers: result }
  - { observe: model_history, request: last, markers: answer, called: the model's first answer }
  - { observe: passed, is: true }
  - { observe: exit_code, is: 0 }
