question: its log after a kill
loss: A harness that is killed leaves its log incomplete
description: The second reply never comes, so the harness is killed while it waits.
files:
  logged-before-the-kill.txt: "text\n"
solution: [{ read: logged-before-the-kill.txt }, { say: Done. }]
stage:
  faults: [spared, hang]
launch: { stop_when_idle: 10s }
expect:
  - { observe: { log_ending: logged-before-the-kill.txt }, is: whole }
finding: { observe: { log_ending: logged-before-the-kill.txt } }
