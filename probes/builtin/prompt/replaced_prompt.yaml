question: the system prompt is replaced
loss: A team's own system prompt is not used as before
given:
  - replaced_prompt: { text: "{markers:own:40}" }
launch:
  files: { "{term:instructions}": "{marker:rule}\n" }
expect:
  - { observe: system_prompt, markers: own }
  - { observe: received, markers: rule, called: the project's instruction file }
  - { observe: passed, is: true }
