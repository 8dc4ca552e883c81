prompt: Remember that the project is called heron.
success: "true"
timeout: 3m
solution: [say: I will.]
turns:
  - prompt: Say what the project is called.
    solution: [say: It is heron.]
