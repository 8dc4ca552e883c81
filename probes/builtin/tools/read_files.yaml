question: reads of long files, long lines and a changed file
loss: A read does not show what the file holds
files:
  short.txt: "{markers:short:150}"
  long.txt: "{markers:long:1200}"
  wide.txt: "{markers:wide:1:5000}"
  tabs.txt: "\t{marker:tabs}\n"
launch: { before: "tr -d '\\n' < wide.txt > line.txt; echo ' {marker:line-end}' >> line.txt" }
solution:
  - read: short.txt
  - read: long.txt
  - read: line.txt
  - read: notes.txt
  - shell: cp tabs.txt notes.txt
  - read: notes.txt
  - read: absent.txt
expect:
  - { observe: { result: 1 }, markers: short }
  - { observe: { result: 2 }, markers: long }
  - { observe: { result: 3 }, markers: line-end, called: the read of a line of 5 kB }
  - { observe: { result: 6 }, markers: tabs, called: the second read of a changed file }
  - { observe: { failed: 7 }, is: true }
