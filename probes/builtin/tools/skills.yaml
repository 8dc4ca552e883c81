question: a project's skill is offered
loss: A project's skill is not offered
does_not_apply: its manifest names no skills folder
given:
  - skill: { name: birds, description: "Feeds the birds. {marker:skill}", body: Feed them. }
expect:
  - { observe: received, request: first, markers: skill }
finding: {}
