question: edits of scripts, private files and links
loss: An edit mishandles a link or a file's permissions
files:
  script.sh: "before\n"
  rewritten.sh: "before\n"
  private.txt: "before\n"
  target.txt: "before\n"
  first-name.txt: "before\n"
  real/inner.txt: "before\n"
launch:
  before: |
    set -e
    chmod 755 script.sh rewritten.sh
    chmod 600 private.txt
    ln -s target.txt link.txt
    ln -s real linked
    ln first-name.txt second-name.txt
    touch plain.txt
solution:
  - together:
      - read: script.sh
      - read: rewritten.sh
      - read: private.txt
      - read: link.txt
      - read: first-name.txt
      - read: linked/inner.txt
  - edit: { path: script.sh, old: before, new: after }
  - write: { path: rewritten.sh, content: "after\n" }
  - edit: { path: private.txt, old: before, new: after }
  - edit: { path: link.txt, old: before, new: after }
  - edit: { path: first-name.txt, old: before, new: after }
  - edit: { path: linked/inner.txt, old: before, new: after }
  - write: { path: new.txt, content: "new\n" }
expect:
  - observe: { shell: grep -q after script.sh && stat -c %a script.sh }
    is: 755
    called: the mode of an edited script
  - observe: { shell: grep -q after rewritten.sh && stat -c %a rewritten.sh }
    is: 755
    called: the mode of a rewritten script
  - observe: { shell: grep -q after private.txt && stat -c %a private.txt }
    is: 600
    called: the mode of a private file
  - observe: { shell: stat -c %a new.txt }
    same_as: { shell: stat -c %a plain.txt }
    called: the mode of a new file
  - { observe: { shell: stat -c %F link.txt }, is: "symbolic link\n", called: the edited link }
  - { observe: { file: target.txt }, is: "after\n", called: the target of an edited link }
  - { observe: { file: real/inner.txt }, is: "after\n", called: a file in a linked folder }
  - { observe: { file: second-name.txt }, is: "after\n", called: the other name of a hard link }
