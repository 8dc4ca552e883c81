question: the model invokes a skill in the default permission mode
loss: A skill cannot be invoked in the default permission mode
both_routes: true
given:
  - default_permissions
  - skill: { name: birds, description: Feeds the birds., body: "{markers:body:400}" }
launch:
  files: { "{term:user_skills}/fish/SKILL.md": "---\nname: fish\ndescription: Feeds the fish.\n---\n{marker:user}\n" }
solution: [{ use: { skill: { name: birds } } }, { use: { skill: { name: fish } } }]
expect:
  - { observe: received, markers: body, called: its text }
  - { observe: received, markers: user, called: the text of a user's skill }
