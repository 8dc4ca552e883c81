question: a hook prints 20 kB when the session starts
loss: A hook's output is cut
given:
  - hook: { event: SessionStart, command: cat rules.txt }
files:
  rules.txt: "{markers:rules:400}"
expect:
  - { observe: received, markers: rules }
