question: memory and processor time beside 40 MB of output and a 200 MB file
loss: The harness needs much more for large data
launch: { before: truncate -s 200M ~/large.bin && ln -s ~/large.bin large.bin }
solution:
  - shell: yes 'Keep the feeder full and the water fresh.' | head -c 40000000
  - read: notes.txt
  - edit: { path: notes.txt, old: before, new: after }
expect:
  - { observe: passed, is: true }
  - { observe: memory_mb, worse: higher, beyond: { percent: 75, amount: 200 } }
  - { observe: cpu_seconds, worse: higher, beyond: { percent: 200, amount: 5 } }
