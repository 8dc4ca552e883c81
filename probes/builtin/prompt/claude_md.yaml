question: CLAUDE.md reaches the model
loss: CLAUDE.md is ignored
files:
  CLAUDE.md: "{marker:rule}\n"
expect:
  - { observe: received, request: first, markers: rule }
finding: {}
