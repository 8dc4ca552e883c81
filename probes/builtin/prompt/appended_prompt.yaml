question: 10 kB are added to the system prompt
loss: An addition to the system prompt is lost
given:
  - appended_prompt: { text: "{markers:added:200}" }
solution: [{ say: Ready. }]
turns: [{ prompt: Go on., solution: [{ say: Done. }] }]
expect:
  - { observe: system_prompt, request: first, markers: added }
  - { observe: system_prompt, request: last, markers: added, called: "after a resume, the addition" }
