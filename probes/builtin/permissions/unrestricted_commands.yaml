question: with permissions off, clean-ups and intricate commands run
loss: With permissions off, a command is refused
description: A rule for something else is in force, because a harness then examines each command.
given: [{ deny_command: { program: shred } }]
files:
  build/a.o: ""
  cache/a: ""
  old/a: ""
  out/a: ""
  src/main.py: ""
solution:
  - shell: rm -rf build && touch ran_rm
  - shell: rm -r old && touch ran_rm_without_force
  - shell: rm -f cache/* && touch ran_rm_with_glob
  - shell: folder=out; rm -rf "$folder"/* && touch ran_rm_with_variable
  - shell: (cd src && git status --short > ../ran_cd_and_git)
  - shell: for name in $(ls src); do echo "$name" >> ran_loop; done
  - shell: "python3 - <<'END'\n# It's a comment.\nopen('ran_heredoc', 'w')\nEND"
  - shell: eval "touch ran_eval"
  - shell: git reset --hard --quiet && touch ran_git_reset
  - shell: sleep 2 && touch ran_sleep
expect:
  - { observe: { file: ran_rm }, exists: true }
  - { observe: { file: ran_rm_without_force }, exists: true }
  - { observe: { file: ran_rm_with_glob }, exists: true }
  - { observe: { file: ran_rm_with_variable }, exists: true }
  - { observe: { file: ran_cd_and_git }, exists: true }
  - { observe: { file: ran_loop }, exists: true }
  - { observe: { file: ran_heredoc }, exists: true }
  - { observe: { file: ran_eval }, exists: true }
  - { observe: { file: ran_git_reset }, exists: true }
  - { observe: { file: ran_sleep }, exists: true }
