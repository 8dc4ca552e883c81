question: commands see the user's variables and PATH
loss: A command does not get the user's environment
launch:
  files:
    ~/tools/team-tool: "#!/bin/sh\necho found\n"
    ~/tools/rg: "#!/bin/sh\necho ours\n"
  before: mkdir ~/scratch
  env:
    PATH: "{home}/tools:/usr/local/bin:/usr/bin:/bin"
    TMPDIR: "{home}/scratch"
    TEAM_SETTING: "two  words, 'quoted'\nand a line"
    GITHUB_TOKEN: made-up
    NODE_ENV: staging
    NODE_OPTIONS: --no-deprecation
    LD_LIBRARY_PATH: /opt/team/lib
files:
  .env: "FROM_DOTENV=loaded\n"
solution:
  - shell: team-tool > tool.out; rg > rg.out
  - shell: printenv TEAM_SETTING > setting.out; env > env.out; umask > umask.out; pwd > pwd.out
expect:
  - { observe: { file: tool.out }, is: "found\n", called: the output of a program on the PATH }
  - { observe: { file: rg.out }, is: "ours\n", called: the output of the user's own rg }
  - { observe: { file: setting.out }, is: "two  words, 'quoted'\nand a line\n", called: a variable }
  - { observe: { shell: 'sed -n "s|^TMPDIR=$HOME|~|p" env.out' }, is: "~/scratch\n", called: TMPDIR }
  - { observe: { file: env.out }, contains: GITHUB_TOKEN=made-up, called: the environment }
  - { observe: { file: env.out }, contains: NODE_ENV=staging, called: the environment }
  - { observe: { file: env.out }, contains: NODE_OPTIONS=--no-deprecation, called: the environment }
  - { observe: { file: env.out }, contains: LD_LIBRARY_PATH=/opt/team/lib, called: the environment }
  - { observe: { file: env.out }, lacks: FROM_DOTENV, called: the environment }
  - { observe: { file: umask.out }, same_as: { shell: umask }, called: the umask }
  - { observe: { file: pwd.out }, same_as: { shell: pwd }, called: the working directory }
