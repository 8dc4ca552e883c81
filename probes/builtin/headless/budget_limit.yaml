question: the user allows one dollar
loss: The limit on spending does not stop the task
given: [budget: { dollars: 1 }]
solution: [repeat: { times: 14, of: { shell: "true" } }]
stage: { reported_tokens: [repeat: { times: 14, of: 120000 }] }
expect:
  - { observe: calls, at_most: 10 }
  - { observe: { events: /subtype }, contains: error_max_budget_usd, called: the list of the events' subtypes }
