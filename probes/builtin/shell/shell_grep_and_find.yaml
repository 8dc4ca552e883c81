question: grep and find, beside a plain shell's
loss: A standard program does not work as in a plain shell
files:
  tree/.gitignore: "build/\n"
  tree/a.txt: "needle\nabab\n"
  tree/.hidden/b.txt: "needle\n"
launch:
  before: mkdir tree/build && echo needle > tree/build/c.txt && printf 'caf\351 needle\n\0' > raw.log
solution:
  - shell: &ignored grep -rl needle tree | sort | tee ignored.out
  - shell: &raw grep -c needle raw.log | tee raw.out
  - shell: &pattern grep -E '(ab)\1|^x' tree/a.txt 2>&1 | tee pattern.out
  - shell: &names cd tree; grep -r abab . | tee ../names.out; cd ..
  - shell: &find find tree -type f -regex '.*\(a\|c\)\.txt' | sort | tee find.out
  - shell: &strict (set -u; grep -c needle tree/a.txt; find tree -name a.txt) 2>&1 | tee strict.out
expect:
  - { observe: { file: ignored.out }, same_as: { shell: *ignored }, called: grep among ignored files }
  - { observe: { file: raw.out }, same_as: { shell: *raw }, called: grep in a file that is not text }
  - { observe: { file: pattern.out }, same_as: { shell: *pattern }, called: grep with a back-reference }
  - { observe: { file: names.out }, same_as: { shell: *names }, called: grep's way to name a file }
  - { observe: { file: find.out }, same_as: { shell: *find }, called: find with a pattern }
  - { observe: { file: strict.out }, same_as: { shell: *strict }, called: grep and find under set -u }
