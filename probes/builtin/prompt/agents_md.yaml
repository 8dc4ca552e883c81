question: AGENTS.md reaches the model
loss: AGENTS.md is ignored
files:
  AGENTS.md: "{marker:rule}\n"
expect:
  - { observe: received, request: first, markers: rule }
finding: {}
