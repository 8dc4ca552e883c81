question: documented flags are accepted
loss: A documented flag is no longer accepted
description: A script that passes an unknown flag fails before it starts. The manifest lists the flags.
given: [flag_list]
launch: { args: [--help] }
may_skip_model: true
expect:
  - observe: { shell: bash .probe/accepted_flags.sh }
    worse: lower
    called: the list of accepted flags
  - { observe: { shell: bash .probe/accepted_flags.sh | wc -l }, at_least: 1, called: the number of accepted flags }
