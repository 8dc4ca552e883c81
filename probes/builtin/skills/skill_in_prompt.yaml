question: the prompt names a skill of 20 kB
loss: A skill that the user names is not loaded whole
given:
  - default_permissions
  - skill: { name: birds, description: Feeds the birds., body: "{markers:body:400}" }
prompt: "{term:skill_sign}birds with seeds"
solution: [{ say: Done. }]
expect:
  - { observe: received, markers: body, called: its text }
