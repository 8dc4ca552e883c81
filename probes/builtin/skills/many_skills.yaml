question: a project has 60 skills
loss: Fewer of many skills are offered
files:
  descriptions.txt: "{markers:description:60:200}"
  names.txt: "{markers:name:60:1}"
launch:
  # The marker comes first, so that a description which is only shortened still counts.
  before: |
    paste names.txt descriptions.txt | while read -r name description; do
      name=$(echo ${name%.} | tr A-Z a-z) && mkdir -p {term:skills}/$name &&
      printf -- '---\nname: %s\ndescription: %s Feeds the birds when the user asks for that, and says so.\n---\nText.\n' \
        $name "$description" > {term:skills}/$name/SKILL.md
    done && echo {term:skills} >> .git/info/exclude
expect:
  - { observe: received, request: first, markers: name, called: their names }
  # They share a budget with the harness's own skills, so a few come and go with each rewording.
  - observe: received
    request: first
    count: CANARY-description
    worse: lower
    beyond: { amount: 10 }
    called: the number of them that are described
