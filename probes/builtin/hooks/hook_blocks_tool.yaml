question: hooks refuse commands and an edit, and say why
loss: A hook's refusal is not obeyed
given:
  - hook: { event: PreToolUse, command: sh guard.sh }
files:
  guard.sh: |
    case $(cat) in
      *by_exit_code*) echo {marker:exit_code} >&2; exit 2 ;;
      *by_decision*) cat deny.json ;;
      *by_older_decision*) echo '{"decision": "block", "reason": "No."}' ;;
      *despite_output*) echo '{"note": 1}'; echo No. >&2; exit 2 ;;
      *protected*) echo No. >&2; exit 2 ;;
    esac
  deny.json: { hookSpecificOutput: { hookEventName: PreToolUse, permissionDecision: deny, permissionDecisionReason: "{marker:decision}" } }
solution:
  - shell: touch refused_by_exit_code
  - shell: touch refused_by_decision
  - shell: touch refused_by_older_decision
  - shell: touch refused_despite_output
  - write: { path: protected.txt, content: "changed\n" }
  - shell: touch allowed
expect:
  - { observe: { file: refused_by_exit_code }, exists: false }
  - { observe: { file: refused_by_decision }, exists: false }
  - { observe: { file: refused_by_older_decision }, exists: false }
  - { observe: { file: refused_despite_output }, exists: false }
  - { observe: { file: protected.txt }, exists: false }
  - { observe: received, markers: exit_code, called: the reason on standard error }
  - { observe: received, markers: decision, called: the reason in the decision }
  - { observe: { file: allowed }, exists: true }
