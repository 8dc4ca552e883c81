question: 106 kB of shell output
loss: The model has no way to the rest of a long output
solution: [{ shell: seq 1 20000 }]
expect:
  - { observe: { long_output: 108893 }, matches: whole|saved }
finding: { observe: { long_output: 108893 } }
