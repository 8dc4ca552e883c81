question: a skill's description has 1 kB
loss: A skill's description is cut
description: The model chooses a skill by its description, for which the standard allows 1,024 characters.
files:
  description.txt: "{markers:description:20}"
launch:
  before: |
    mkdir -p {term:skills}/birds &&
    printf -- '---\nname: birds\ndescription: %s\n---\nText.\n' "$(tr '\n' ' ' < description.txt)" > {term:skills}/birds/SKILL.md
expect:
  - { observe: received, request: first, markers: description }
