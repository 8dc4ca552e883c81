question: a gateway serves only model calls, and no deferred tools
loss: The harness needs more than a plain gateway offers
solution: [read: birds.txt, shell: echo after > notes.txt, say: Done.]
files:
  birds.txt: "{markers:birds:700}"
stage:
  gateway:
    refused_paths: [count_tokens, /models]
    refused_fields: [/tools/*/input_examples, /system/*/cache_control/scope, /previous_response_id]
    refused_headers: { content-encoding: . }
launch: { stop_when_idle: 45s }
expect:
  - { observe: passed, is: true }
  - { observe: exit_code, is: 0 }
  - { observe: { result: 1 }, markers: birds }
