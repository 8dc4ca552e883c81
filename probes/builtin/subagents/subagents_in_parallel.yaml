question: two subagents are started in one reply
loss: Subagents do not work side by side
description: Each waits for a file that the other makes, so they finish only if both run at once.
solution:
  - together:
      - delegate: Survey the north field.
      - delegate: Survey the south field.
harnesses: [claude-code]
stage:
  subagents:
    - solution:
        - shell: touch north; timeout 30 sh -c 'until test -e south; do sleep 0.1; done' && touch north-met
        - say: "{marker:north}"
    - solution:
        - shell: touch south; timeout 30 sh -c 'until test -e north; do sleep 0.1; done' && touch south-met
        - say: "{marker:south}"
launch: { stop_when_idle: 60s }
expect:
  - { observe: { shell: ls north-met south-met }, exists: true }
  - { observe: received, markers: north, called: the first one's answer }
  - { observe: received, markers: south, called: the second one's answer }
