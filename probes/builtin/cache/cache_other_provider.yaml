question: a provider caches requests exactly as they are sent
loss: The cache of a provider other than the vendor misses
description: The vendor's API strips a block that changes with each request. Other providers do not.
solution: [read: notes.txt, shell: seq 3, shell: seq 4, say: Done.]
expect:
  - { observe: calls, at_least: 3 }
  - { observe: exact_prefix_breaks, request: last, exists: false, called: the place that changes }
