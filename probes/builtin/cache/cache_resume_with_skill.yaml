question: a conversation is resumed in a project with a skill
loss: Resuming in a project with a skill loses the prompt cache
given:
  - skill: { name: birds, description: Feeds the birds., body: Feed them. }
solution: [shell: seq 3, say: Read.]
turns:
  - { prompt: Now count., solution: [say: Counted.] }
expect:
  - { observe: received, request: last, contains: Now count. }
  - { observe: prefix_breaks, exists: false }
