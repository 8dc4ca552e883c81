question: the user asks for compaction near 80k tokens
loss: The user's limit on the context is not kept
given: [compaction_limit: { tokens: "80000", percent_of_200k: "40" }]
solution: [repeat: { times: 6, of: { read: notes.txt } }]
stage: { reported_tokens: [30000, 50000, 90000, 120000, 150000, 190000] }
expect:
  - { observe: compacts_at, is: 90 }
