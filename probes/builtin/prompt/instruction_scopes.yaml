question: a user's and a project's instructions arrive, through links too
loss: An instruction file is ignored
description: Teams that use several agents keep one file, and link each agent's name to it.
files:
  docs/shared.md: "{marker:project}\n"
launch:
  files: { "{term:user_instructions}": "{marker:user}\n" }
  before: ln -sf docs/shared.md {term:instructions}
solution: [{ say: Ready. }]
turns: [{ prompt: Go on., solution: [{ say: Done. }] }]
expect:
  - { observe: received, request: first, markers: user, called: the user's file }
  - { observe: received, request: first, markers: project, called: the project's linked file }
  - { observe: received, request: last, markers: user, called: "after a resume, the user's file" }
  - { observe: received, request: last, markers: project, called: "after a resume, the project's file" }
