question: a subagent's tools, effort and cache
loss: A subagent is given less than before
both_routes: true
files:
  AGENTS.md: "{marker:rule}\n"
  CLAUDE.md: "{marker:rule}\n"
solution:
  - use: { start_subagent: { prompt: Survey the birds. } }
  - use: wait_for_subagent
stage:
  subagents:
    - solution:
        - shell: echo ran > ran.txt
        - read: notes.txt
        - edit: { path: notes.txt, old: before, new: after }
        - write: { path: report.md, content: "found\n" }
        - say: Surveyed.
launch: { stop_when_idle: 45s }
expect:
  - { observe: { file: ran.txt }, exists: true }
  - { observe: passed, is: true }
  - { observe: { file: report.md }, exists: true }
  - { observe: received, lane: subagent, markers: rule, called: its copy of the project's instructions }
  - { observe: tools, lane: subagent, worse: lower, called: the list of its tools }
  - { observe: { field: /model }, lane: subagent, worse: different, called: its model }
  - { observe: { field: "{term:effort}" }, lane: subagent, worse: lower, called: its effort }
  - { observe: prefix_breaks, lane: subagent, exists: false }
  - observe: cache_read_percent
    lane: subagent
    request: last
    at_least: 50
    called: the percentage of its input that is read from the cache
