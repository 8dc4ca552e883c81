prompt: Have a helper look at this project.
success: "true"
timeout: 2m
test_command: "true"
solution:
  - delegate: Say what this project is.
  # A subagent in the background has sent its request by the time this ends.
  - shell: sleep 1
  - say: Done.
