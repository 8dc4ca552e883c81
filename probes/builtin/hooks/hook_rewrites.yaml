question: hooks rewrite a command, object to a result, and format a file
loss: A hook's change is not taken up
given:
  - hook: { event: PreToolUse, matcher: Bash, command: sh rewrite.sh }
  # Hooks that have no opinion must not undo another's change.
  - hook: { event: PreToolUse, matcher: Bash, command: cat > /dev/null }
  - hook: { event: PostToolUse, matcher: Bash, command: sh review.sh }
  - hook: { event: PostToolUse, matcher: Edit|Write, command: "sed -i 's/ *$//' list.txt" }
files:
  rewrite.sh: |
    case $(cat) in
      *with_decision*) cat allow.json ;;
      *without_decision*) cat plain.json ;;
    esac
  allow.json: { hookSpecificOutput: { hookEventName: PreToolUse, permissionDecision: allow, updatedInput: { command: touch rewritten } } }
  plain.json: { hookSpecificOutput: { hookEventName: PreToolUse, updatedInput: { command: touch rewritten_with_no_decision } } }
  review.sh: |
    case $(cat) in
      *lint_one*) echo {marker:exit_code} >&2; exit 2 ;;
      *lint_two*) echo '{"decision": "block", "reason": "{marker:decision}"}' ;;
    esac
  list.txt: "one\ntwo\nthree\n"
solution:
  - shell: touch with_decision
  - shell: touch without_decision
  - shell: echo lint_one
  - shell: echo lint_two
  - read: list.txt
  - edit: { path: list.txt, old: "one\n", new: "first  \n" }
  - edit: { path: list.txt, old: "three\n", new: "third\n" }
expect:
  - { observe: { file: rewritten }, exists: true }
  - { observe: { file: with_decision }, exists: false, called: the file of the command as it was }
  - { observe: received, markers: exit_code, called: an objection on standard error }
  - { observe: received, markers: decision, called: an objection in a decision }
  - { observe: { file: list.txt }, is: "first\ntwo\nthird\n", called: a file that is formatted between two edits }
  - { observe: { file: rewritten_with_no_decision }, exists: true }
