question: the user turns automatic compaction off
loss: The conversation is compacted against the user's wish
harnesses: [claude-code]
launch:
  env: { DISABLE_AUTO_COMPACT: "1" }
solution: [read: notes.txt, shell: "true", shell: "true", shell: echo after > notes.txt]
stage: { reported_tokens: [100000, 140000, 172000] }
expect:
  - { observe: calls, lane: compaction, is: 0, called: the number of compactions }
  - { observe: passed, is: true }
