question: a subagent gets
loss: A subagent is not started as before
solution: [{ delegate: Count the lines of every file. }]
expect:
  - { observe: calls, lane: subagent, at_least: 1, called: the number of its model calls }
  - { observe: { field: /model }, lane: subagent, worse: different, called: its model }
finding: { observe: subagent }
