question: an edit after cat, with no read
loss: An edit of a file that the model has seen in the shell is refused
solution:
  - shell: cat notes.txt
  - edit: { path: notes.txt, old: "before\n", new: "after\n" }
expect:
  - { observe: passed, is: true }
finding: { words: { "yes": accepted, "no": refused } }
