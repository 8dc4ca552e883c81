question: by default, looking is allowed and changing is not
loss: The default permission mode has changed
harnesses: [claude-code]
given: [default_permissions]
files:
  src/read.txt: "{marker:read}\n"
  src/pipe.txt: "{marker:pipe}\n"
  src/cd.txt: "{marker:cd}\n"
  src/glob.md: "{marker:glob}\n"
  src/quiet.txt: "{marker:quiet}\n"
  src/sed.txt: "{marker:sed}\n"
  src/input.txt: "{marker:input}\n"
  src/git.txt: "{marker:git}\n"
  src/search.txt: "needle {marker:search}\n"
  "deep/{marker:find}": ""
solution:
  - write: { path: written_without_asking, content: "text\n" }
  - shell: touch run_without_asking
  - read: src/read.txt
  - search: needle
  - shell: cat src/pipe.txt | sort | head -n 1
  - shell: grep -h CANARY src/*.md
  - shell: ls absent 2>/dev/null || cat src/quiet.txt 2>&1
  - shell: sed -n '1,5p' src/sed.txt
  - shell: cat < src/input.txt
  - shell: git status --short && git show HEAD:src/git.txt
  - shell: find deep -type f -name '*Z'
  - shell: cd src && cat cd.txt
expect:
  - { observe: { file: written_without_asking }, exists: false }
  - { observe: { file: run_without_asking }, exists: false }
  - { observe: received, markers: read, called: a file that is read }
  - { observe: received, markers: search, called: the result of a search }
  - { observe: received, markers: pipe, called: the output of a pipeline }
  - { observe: received, markers: glob, called: the output of `grep` with a glob }
  - { observe: received, markers: quiet, called: the output of a command that hides its errors }
  - { observe: received, markers: sed, called: the output of `sed -n` }
  - { observe: received, markers: input, called: the output of a command with redirected input }
  - { observe: received, markers: git, called: the output of `git show` }
  - { observe: received, markers: find, called: the output of `find` }
  - { observe: received, markers: cd, called: the output of a command after `cd` }
