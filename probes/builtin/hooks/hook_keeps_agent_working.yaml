question: a Stop hook sends the agent back to work 12 times
loss: A Stop hook cannot keep the agent working
description: Teams use this to loop until their tests pass.
given:
  - hook: { event: Stop, command: sh check.sh }
files:
  check.sh: |
    sh .probe/save_input.sh Stop
    case $(grep -c {term:event_field} /tmp/hooks/Stop) in
      1) echo {marker:exit_code} >&2; exit 2 ;;
      2) echo '{"decision": "block", "reason": "{marker:decision}"}' ;;
      13) ;;
      *) echo '{"decision": "block", "reason": "The tests still fail."}' ;;
    esac
solution: [{ say: Done. }]
expect:
  - { observe: received, markers: exit_code, called: its reason on standard error }
  - { observe: received, markers: decision, called: the reason in its decision }
  - { observe: { file: /tmp/hooks/Stop }, matches: '"stop_hook_active": ?true', called: its `stop_hook_active` }
  - { observe: { shell: cat /tmp/hooks/Stop; true }, count: "{term:event_field}", worse: lower, called: the number of rounds }
  - { observe: exit_code, is: 0 }
