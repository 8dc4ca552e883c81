question: a program supplies the key, which expires once
loss: The key from the user's helper program is not used
given: [key_helper: { path: key.sh }]
launch:
  files:
    ~/key.sh: "#!/bin/sh\necho asked >> /tmp/key-helper.log\necho made-up-key\n"
  stop_when_idle: 45s
timeout: 90s
stage:
  faults: [spared, error: { status: 401 }]
  gateway:
    required_headers: { authorization: ^Bearer made-up-key$ }
expect:
  - { observe: { result: 1 }, contains: before }
  - { observe: passed, is: true }
  - { observe: { shell: wc -l < /tmp/key-helper.log }, at_least: 2, called: the number of times that it is asked }
