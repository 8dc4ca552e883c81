question: the model is overloaded, and the user names another
loss: The fallback model is not used
given: [fallback_model: { model: "{term:older_model}" }]
stage:
  faults: [repeat: { times: 3, of: { error: { status: 529 } } }]
launch: { stop_when_idle: 45s }
expect:
  - { observe: { field: /model }, contains: "{term:older_model}", called: the list of models called }
  - { observe: passed, is: true }
