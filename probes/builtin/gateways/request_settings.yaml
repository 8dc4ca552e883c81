question: the user sets the effort
loss: The user's setting does not reach the provider
given: [effort: { level: low }]
expect:
  - { observe: { field: "{term:effort}" }, is: low, called: the effort }
