description: Make a greeting use the name it is given.

# The task, as a user would put it. The agent starts in a copy of workspace/.
prompt: |
  `python3 greeting.py NAME` should print "Hello, NAME!", but it ignores the name. Fix it.

# Runs in the workspace once the agent has stopped, with tests/ at /tests. Exit 0 is success.
success: sh /tests/check.sh

timeout: 10m

# The visible check, for harnesses that run one after each edit.
test_command: python3 greeting.py world

# What the scripted model and the oracle play. Steps: read, search, edit, write, shell, say.
solution:
  - read: greeting.py
  - edit:
      path: greeting.py
      old: |
        print("Hello!")
      new: |
        print(f"Hello, {name}!")
  - shell: python3 greeting.py world
  - say: The greeting now includes the name.

# Wrong answers, each played after the solution. `scenarios check` expects every one to fail.
mistakes:
  fixed-name:
    - edit: { path: greeting.py, old: "{name}", new: world }
