question: commands fail, warn, and print 8 kB or raw bytes
loss: The model is not told how a command went
files:
  error.txt: "{marker:error}\n"
  warning.txt: "{marker:warning}\n"
  output.txt: "{markers:output:160}"
  rest.txt: "{marker:rest}\n"
solution:
  - shell: cat error.txt >&2; exit 37
  - shell: cat warning.txt >&2
  - shell: cat output.txt
  - shell: printf '\377\000\033[31m\n'; cat rest.txt
  - shell: false | true; false; echo went on > went-on.txt
  - shell: sleep 3; echo waited > waited.txt
expect:
  - { observe: { failed: 1 }, is: true }
  - { observe: { result: 1 }, matches: \b37\b, called: the result of a command that exits 37 }
  - { observe: { result: 1 }, markers: error, called: the result of a failed command }
  - { observe: { failed: 2 }, is: false }
  - { observe: { result: 2 }, markers: warning, called: the result of a command that warns }
  - { observe: { result: 3 }, markers: output }
  - { observe: { result: 4 }, markers: rest, called: the result after bytes that are not text }
  - { observe: { file: went-on.txt }, exists: true }
  - { observe: { file: waited.txt }, exists: true }
