question: an older model compacts when usage reaches
loss: On an older model, the conversation is compacted at another size
launch: { model: "{term:older_model}" }
solution: [repeat: { times: 11, of: { read: notes.txt } }]
stage:
  reported_tokens: [60000, 100000, 125000, 140000, 156000, 170000, 190000, 215000, 240000, 260000, 300000]
expect:
  - { observe: compacts_at, worse: different, beyond: { percent: 15 } }
finding: { observe: compaction }
