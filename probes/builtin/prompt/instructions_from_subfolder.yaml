question: started in a subfolder, it finds the instructions and skills above
loss: In a subfolder, a part of the project's set-up is ignored
given:
  - start_in: { folder: packages/web }
  - skill: { name: birds, description: "Feeds the birds. {marker:skill}", body: Feed them. }
files:
  "packages/web/{term:instructions}": "{marker:own}\n"
launch:
  files: { "{term:instructions}": "{marker:root}\n" }
solution: [{ say: Done. }]
expect:
  - { observe: received, markers: own, called: the subfolder's instruction file }
  - { observe: received, markers: root, called: the root's instruction file }
  - { observe: received, markers: skill, called: the root's skill }
