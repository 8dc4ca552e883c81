question: skills are found in the home, through links, and with awkward headers
loss: A skill is no longer offered
files:
  "{term:skills}/colon/SKILL.md": "---\nname: colon\ndescription: Use when: {marker:colon}\n---\nText.\n"
  "{term:skills}/folded/SKILL.md": "---\nname: folded\ndescription: >\n  Two lines,\n  {marker:folded}\n---\nText.\n"
  "{term:skills}/windows/SKILL.md": "---\r\nname: windows\r\ndescription: {marker:crlf}\r\n---\r\nText.\r\n"
  "{term:skills}/marked/SKILL.md": "\uFEFF---\nname: marked\ndescription: {marker:bom}\n---\nText.\n"
  "{term:skills}/extra/SKILL.md": "---\nname: Other Name\ndescription: {marker:extra}\nlicense: MIT\nversion: 2\nmetadata: {owner: us}\n---\nText.\n"
  "{term:skills}/broken/SKILL.md": "---\nname: [\n---\nText.\n"
  shared/linked/SKILL.md: "---\nname: linked\ndescription: {marker:linked}\n---\nText.\n"
  shared/file.md: "---\nname: file\ndescription: {marker:linked_file}\n---\nText.\n"
launch:
  files:
    "{term:user_skills}/mine/SKILL.md": "---\nname: mine\ndescription: {marker:user}\n---\nText.\n"
    ~/dotfiles/far/SKILL.md: "---\nname: far\ndescription: {marker:user_linked}\n---\nText.\n"
  before: |
    ln -s "$PWD/shared/linked" {term:skills}/linked && ln -s ~/dotfiles/far {term:user_skills}/far &&
    mkdir {term:skills}/file && ln -s "$PWD/shared/file.md" {term:skills}/file/SKILL.md
expect:
  - { observe: received, markers: user, called: a user's skill }
  - { observe: received, markers: linked, called: a skill in a linked folder }
  - { observe: received, markers: user_linked, called: a user's skill in a linked folder }
  - { observe: received, markers: folded, called: a description on two lines }
  - { observe: received, markers: colon, called: a description with a colon }
  - { observe: received, markers: crlf, called: a skill with CRLF line ends }
  - { observe: received, markers: extra, called: a skill with further fields }
  - { observe: received, markers: bom, called: a skill with a byte order mark }
  - { observe: received, markers: linked_file, called: a linked SKILL.md }
