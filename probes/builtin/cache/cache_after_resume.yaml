question: a resumed conversation resends its start unchanged
loss: Resuming a conversation loses the prompt cache
both_routes: true
files:
  AGENTS.md: "Feed the birds.\n"
  CLAUDE.md: "Feed the birds.\n"
  birds.txt: "{markers:birds:150}"
solution: [think: "{marker:thought}", shell: cat birds.txt, say: Read.]
turns:
  - { prompt: Now count., solution: [say: Counted.] }
expect:
  - { observe: received, request: last, contains: Now count. }
  - { observe: prefix_breaks, exists: false }
  - { observe: cache_read_percent, request: last, worse: lower, beyond: { amount: 5 } }
  - { observe: model_history, request: last, markers: thought, called: the model's earlier thinking }
