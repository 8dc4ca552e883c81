question: the project's instructions have 60 kB
loss: A large instruction file is cut
launch:
  files: { "{term:instructions}": "{markers:rules:1200}" }
expect:
  - { observe: received, request: first, markers: rules }
