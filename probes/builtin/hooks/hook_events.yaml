question: each event's hook fires once, and gets its input
loss: A hook does not fire as before
given:
  - hook: { event: SessionStart, command: sh .probe/save_input.sh SessionStart }
  - hook: { event: UserPromptSubmit, command: sh .probe/save_input.sh UserPromptSubmit }
  - hook: { event: PreToolUse, command: sh .probe/save_input.sh PreToolUse }
  - hook: { event: PostToolUse, command: sh .probe/save_input.sh PostToolUse }
  - hook: { event: Stop, command: sh .probe/save_input.sh Stop }
  - hook: { event: SessionEnd, command: sh .probe/save_input.sh SessionEnd, timeout: 30 }
prompt: Print the greeting. {marker:prompt}
files:
  greeting.txt: "{marker:output}\n"
solution: [{ shell: cat greeting.txt }, { say: "{marker:answer}" }]
expect:
  - { observe: { shell: cat /tmp/hooks/SessionStart; true }, count: "{term:event_field}", is: 1, called: the number of SessionStart events }
  - { observe: { shell: cat /tmp/hooks/UserPromptSubmit; true }, count: "{term:event_field}", is: 1, called: the number of UserPromptSubmit events }
  - { observe: { shell: cat /tmp/hooks/PreToolUse; true }, count: "{term:event_field}", is: 1, called: the number of PreToolUse events }
  - { observe: { shell: cat /tmp/hooks/PostToolUse; true }, count: "{term:event_field}", is: 1, called: the number of PostToolUse events }
  - { observe: { shell: cat /tmp/hooks/Stop; true }, count: "{term:event_field}", is: 1, called: the number of Stop events }
  - { observe: { shell: cat /tmp/hooks/SessionEnd; true }, count: "{term:event_field}", is: 1, called: the number of SessionEnd events }
  - { observe: { file: /tmp/hooks/UserPromptSubmit }, markers: prompt, called: the prompt that a hook gets }
  - { observe: { file: /tmp/hooks/PreToolUse }, contains: cat greeting.txt, called: a PreToolUse hook's input }
  - { observe: { file: /tmp/hooks/PostToolUse }, markers: output, called: the result that a hook gets }
  - { observe: { file: /tmp/hooks/Stop }, markers: answer, called: the last message that a hook gets }
  - { observe: { shell: python3 .probe/list_hook_fields.py }, worse: lower, called: the list of their input's fields }
  - observe: { shell: "cat \"$(sed -E 's/.*\"transcript_path\": ?\"([^\"]*)\".*/\\1/' /tmp/hooks/Stop)\"" }
    markers: prompt
    called: the transcript that a hook is pointed to
