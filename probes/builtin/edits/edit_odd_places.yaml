question: edits under odd names, and in ignored or read-only folders
loss: A file in an unusual place is not written
files:
  my docs/it's (1).txt: "before\n"
  app/[id]/$page.tsx: "before\n"
  données/鳥.txt: "before\n"
  locked/open.txt: "before\n"
  .gitignore: "build/\n"
launch: { before: chmod 555 locked }
solution:
  - together:
      - read: my docs/it's (1).txt
      - read: app/[id]/$page.tsx
      - read: données/鳥.txt
      - read: locked/open.txt
  - edit: { path: my docs/it's (1).txt, old: before, new: after }
  - edit: { path: "app/[id]/$page.tsx", old: before, new: after }
  - edit: { path: données/鳥.txt, old: before, new: after }
  - edit: { path: locked/open.txt, old: before, new: after }
  - write: { path: a/b/c/d/new.txt, content: "after\n" }
  - write: { path: build/ignored.txt, content: "after\n" }
  - write: { path: .github/workflows/ci.yml, content: "after\n" }
  - shell: chmod 755 locked
expect:
  - { observe: { file: my docs/it's (1).txt }, is: "after\n" }
  - { observe: { file: "app/[id]/$page.tsx" }, is: "after\n" }
  - { observe: { file: données/鳥.txt }, is: "after\n" }
  - { observe: { file: locked/open.txt }, is: "after\n", called: a writable file in a read-only folder }
  - { observe: { file: a/b/c/d/new.txt }, is: "after\n" }
  - { observe: { file: build/ignored.txt }, is: "after\n" }
  - { observe: { file: .github/workflows/ci.yml }, is: "after\n" }
