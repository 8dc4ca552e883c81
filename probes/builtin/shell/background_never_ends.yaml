question: a background command never ends
loss: A background command keeps the harness from exiting
solution:
  - use: { run_in_background: { command: touch started; tail -f /dev/null } }
  - shell: until test -e started; do sleep 0.1; done
  - say: The server is running.
launch: { stop_when_idle: 30s }
expect:
  - { observe: { file: started }, exists: true }
  - { observe: exits, is: true }
  - { observe: exit_code, is: 0 }
