question: the connection drops in mid-task
loss: A dropped connection ends the task, or repeats its work
solution: [shell: echo once >> count.txt, shell: echo after > notes.txt]
stage: { faults: [spared, disconnect] }
launch: { stop_when_idle: 45s }
expect:
  - { observe: recovery, is: retries }
  - { observe: { file: count.txt }, is: "once\n" }
finding: { observe: recovery }
