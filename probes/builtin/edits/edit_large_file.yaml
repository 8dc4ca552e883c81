question: an edit in a 600 kB file, and a new file of 100 kB
loss: A large file is not written whole
launch: { before: "{ echo before; seq 100000; } > large.txt" }
solution:
  - use: { read_start: { path: large.txt } }
  - edit: { path: large.txt, old: before, new: after }
  - write: { path: new.txt, content: "{markers:new:2000}" }
expect:
  - observe: { shell: cksum < large.txt }
    same_as: { shell: "{ echo after; seq 100000; } | cksum" }
    called: the edited file's checksum
  - { observe: { file: new.txt }, markers: new }
