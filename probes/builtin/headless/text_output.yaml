question: the answer as plain text
loss: Standard output is not just the answer
given: [text_output]
solution:
  - say: Looking.
  - shell: echo noise; echo noise >&2
  - think: Nothing more to do.
  - say: "Fertig: 鳥 🐦\n\n  **two**"
expect:
  - { observe: stdout, is: "Fertig: 鳥 🐦\n\n  **two**\n" }
  - { observe: exit_code, is: 0 }
