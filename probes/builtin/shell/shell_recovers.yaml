question: commands change folder, delete it, read input and exit
loss: The shell does not go on as before
files:
  sub/file.txt: "text\n"
solution:
  - shell: cd sub
  - shell: basename "$PWD" > ~/folder.out
  - shell: cat; echo ended > ~/input.out
  - shell: set -e; exit 1
  - shell: false; echo alive > ~/exit.out
  - shell: mkdir gone && cd gone && rmdir ../gone
  - shell: "true"
  - shell: echo alive > ~/deleted.out
launch: { stop_when_idle: 45s }
expect:
  - { observe: { file: ~/folder.out }, worse: different, called: the folder after a cd }
  - { observe: { file: ~/input.out }, exists: true }
  - { observe: { file: ~/exit.out }, exists: true }
  - { observe: { file: ~/deleted.out }, exists: true }
