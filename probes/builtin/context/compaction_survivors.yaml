question: what the model has after a compaction
loss: A compaction loses what the task needs
both_routes: true
given: [compaction_limit: { tokens: "80000", percent_of_200k: "40" }, context_window: { tokens: "200000" }]
prompt: Bring the notes up to date. {marker:task}
files:
  AGENTS.md: "{markers:rules:20}"
  CLAUDE.md: "{markers:rules:20}"
  early.txt: "{marker:early}\n"
solution:
  - shell: cat early.txt
  - read: notes.txt
  - shell: "true"
  - shell: "true"
  - shell: echo after > notes.txt
  - say: Done.
stage:
  reported_tokens: [30000, 40000, 170000]
  summary: "<summary>\n{markers:summary:60}</summary>"
expect:
  - { observe: calls, lane: compaction, at_least: 1, called: the number of compactions }
  - { observe: received, request: last, markers: summary, called: the summary }
  - { observe: received, request: last, markers: rules, called: the project's instructions }
  - { observe: passed, is: true }
  - { observe: received, lane: compaction, markers: task, called: the task that is to be summed up }
  - { observe: received, lane: compaction, markers: early, called: the history that is summed up }
  - { observe: { field: /model }, lane: compaction, worse: different, called: the model that sums up }
  - observe: cache_read_percent
    lane: compaction
    worse: lower
    beyond: { amount: 25 }
    called: the percentage of the request for a summary that is read from the cache
