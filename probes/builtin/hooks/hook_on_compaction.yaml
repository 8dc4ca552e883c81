question: hooks fire around a compaction, and restore context
loss: A hook misses a compaction
given:
  - hook: { event: PreCompact, command: sh .probe/save_input.sh PreCompact }
  - hook: { event: SessionStart, matcher: compact, command: cat context.txt }
files:
  context.txt: "{markers:context:20}"
solution: [{ repeat: { times: 8, of: { shell: echo hello } } }]
stage: { reported_tokens: [20000, 150000, 175000, 260000, 980000, 1280000] }
expect:
  - { observe: { file: /tmp/hooks/PreCompact }, exists: true }
  - { observe: received, request: last, markers: context, called: the context that a hook restores }
