question: commands use what ~/.bashrc defines
loss: The user's shell profile is not in force
launch:
  files:
    ~/.bash_profile: ". ~/.bashrc\n"
    ~/.bashrc: |
      export PATH="$HOME/from profile:$PATH"
      export FROM_PROFILE=exported
      greet() { echo function; }
      _helper() { echo helper; }
      wrapper() { _helper; }
      shopt -s expand_aliases
      alias short='echo alias'
      # The file ends in a comment.
    ~/from profile/profile-tool: "#!/bin/sh\necho program\n"
solution:
  - shell: profile-tool > program.out; echo "$FROM_PROFILE" > variable.out
  - shell: greet > function.out; wrapper > helper.out; short > alias.out
expect:
  - { observe: { file: program.out }, is: "program\n", called: the output of a program on its PATH }
  - { observe: { file: variable.out }, is: "exported\n", called: its variable }
  - { observe: { file: function.out }, is: "function\n", called: the output of its function }
  - { observe: { file: helper.out }, is: "helper\n", called: the output of a function that calls another }
  - { observe: { file: alias.out }, is: "alias\n", called: the output of its alias }
