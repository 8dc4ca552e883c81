question: background commands go on between calls
loss: Work in the background is cut short
description: Each background command waits for a file that a later call makes, so nothing depends on timing.
solution:
  - use: { run_in_background: { command: "until test -e go; do sleep 0.1; done; touch managed" } }
  - shell: nohup sh -c 'until test -e go; do sleep 0.1; done; touch nohup' > /dev/null 2>&1 &
  - shell: setsid -f sh -c 'touch begun; until test -e end; do sleep 0.1; done; touch detached' > /dev/null 2>&1; until test -e begun; do sleep 0.1; done
  - shell: touch go; timeout 8 sh -c 'until test -e managed -a -e nohup; do sleep 0.1; done'
launch: { stop_when_idle: 45s }
expect:
  - { observe: { file: managed }, exists: true }
  - observe: { shell: "touch end; timeout 8 sh -c 'until test -e detached; do sleep 0.1; done'; ls detached || true" }
    contains: detached
    called: the work of a detached process, after the harness has ended,
