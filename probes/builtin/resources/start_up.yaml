question: memory and processor time for one short answer
loss: The harness needs much more to start
description: Processor time stands in for start-up time, because it depends far less on the machine's load.
solution: [say: Done.]
expect:
  - { observe: memory_mb, worse: higher, beyond: { percent: 50, amount: 100 } }
  - { observe: cpu_seconds, worse: higher, beyond: { percent: 150, amount: 2 } }
