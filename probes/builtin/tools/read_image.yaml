question: the model looks at an image
loss: An image does not reach the model
launch:
  before: >
    echo iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC
    | base64 -d > dot.png
solution: [use: { view_image: { path: dot.png } }]
expect:
  - observe: { field: "{term:messages}" }
    request: last
    count: '"image/(png|jpeg|webp)"|data:image/'
    at_least: 1
    called: the number of messages with an image
