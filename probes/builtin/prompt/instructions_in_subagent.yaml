question: a subagent gets the instructions, and can use a skill
loss: A subagent loses a part of the project's set-up
given:
  - skill: { name: birds, description: "Feeds the birds. {marker:listed}", body: "{marker:body}" }
launch:
  files: { "{term:instructions}": "{marker:project}\n", "{term:user_instructions}": "{marker:user}\n" }
solution:
  - use: { start_subagent: { prompt: Feed the birds. } }
  - use: wait_for_subagent
stage:
  subagents: [{ solution: [{ use: { skill: { name: birds } } }, { say: They are fed. }] }]
expect:
  - { observe: received, lane: subagent, markers: project, called: the project's instruction file }
  - { observe: received, lane: subagent, markers: user, called: the user's instruction file }
  - { observe: received, lane: subagent, markers: listed, called: a skill's description }
  - { observe: received, lane: subagent, markers: body, called: a skill's text }
