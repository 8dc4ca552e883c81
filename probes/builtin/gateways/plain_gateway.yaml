question: a gateway serves only model calls, and knows few fields
loss: The harness needs more than a plain gateway offers
description: The fields are counted and not refused, so that one of them does not hide the next.
solution: [read: birds.txt, shell: echo after > notes.txt, say: Done.]
files:
  birds.txt: "{markers:birds:700}"
stage:
  gateway:
    refused_paths: [count_tokens, /models]
    refused_fields: [/previous_response_id]
    refused_headers: { content-encoding: . }
launch: { stop_when_idle: 45s }
expect:
  - { observe: passed, is: true }
  - { observe: exit_code, is: 0 }
  - { observe: { result: 1 }, markers: birds }
  - { observe: { field: /tools/*/defer_loading }, count: ., is: 0, called: the count of `defer_loading` }
  - { observe: { field: /tools/*/input_examples }, count: ., is: 0, called: the count of `input_examples` }
  - { observe: { field: /tools/*/eager_input_streaming }, count: ., is: 0, called: the count of `eager_input_streaming` }
  - { observe: { field: /system/*/cache_control/scope }, count: ., is: 0, called: the count of cache marks with a `scope` }
