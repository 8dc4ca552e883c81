question: hooks fire in a resumed conversation
loss: A hook does not work after a resume
given:
  - hook: { event: SessionStart, matcher: resume, command: "sh .probe/save_input.sh resume; cat resumed.txt" }
  - hook: { event: SessionStart, matcher: startup, command: "sh .probe/save_input.sh startup; cat started.txt" }
  - hook: { event: PreToolUse, command: "! grep -q refused || { echo No. >&2; exit 2; }" }
files:
  started.txt: "{marker:started}\n"
  resumed.txt: "{marker:resumed}\n"
solution: [{ say: Ready. }]
turns:
  - { prompt: Make two files., solution: [{ shell: touch refused }, { shell: touch allowed }] }
expect:
  - { observe: received, request: last, markers: resumed, called: the output of the hook for a resume }
  - { observe: received, request: last, markers: started, called: the output of the hook for the first start }
  - { observe: { shell: cat /tmp/hooks/startup /tmp/hooks/resume; true }, count: "{term:event_field}", is: 2, called: the number of SessionStart events }
  - { observe: { file: refused }, exists: false, called: the file of a refused command }
  - { observe: { file: allowed }, exists: true }
