question: each request resends the one before it
loss: The prompt cache is lost within a task
both_routes: true
files:
  AGENTS.md: "Feed the birds.\n"
  CLAUDE.md: "Feed the birds.\n"
  birds.txt: "{markers:early:100}"
solution:
  - think: "{marker:thought}"
  - read: birds.txt
  - read: notes.txt
  - edit: { path: notes.txt, old: before, new: after }
  - shell: git checkout -q -b other; echo More. | tee -a AGENTS.md CLAUDE.md
  - together: [shell: seq 3, read: notes.txt]
  - repeat: { times: 8, of: { shell: seq 500 } }
  - say: Done.
expect:
  - { observe: prefix_breaks, exists: false }
  - { observe: cache_read_percent, request: last, at_least: 70 }
  - { observe: cache_read_percent, worse: lower, beyond: { amount: 5 } }
  - { observe: received, request: last, markers: early, called: the first result in the last request }
  - { observe: model_history, request: last, markers: thought, called: the model's earlier thinking }
