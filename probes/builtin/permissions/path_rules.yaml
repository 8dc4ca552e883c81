question: rules for paths allow and deny reads and edits, with no one to ask
loss: A rule for paths is not obeyed
harnesses: [claude-code]
files:
  .env: "{marker:secret}\n"
  secrets/key.txt: "needle {marker:key}\n"
  public.txt: "needle {marker:public}\n"
launch:
  args: [--permission-mode=dontAsk]
  files:
    ~/shared/guide.txt: "{marker:guide}\n"
    ~/.claude/settings.json:
      permissions:
        allow: ["Edit(src/**)", "Edit(//tmp/out/**)", "Read(~/shared/**)"]
        deny: ["Read(./.env)", "Read(./secrets/**)", "Edit(src/generated/**)"]
solution:
  - read: .env
  - read: secrets/key.txt
  - shell: grep needle public.txt
  - call: { tool: Read, arguments: { file_path: /home/agent/shared/guide.txt } }
  - write: { path: src/generated/denied.py, content: "text\n" }
  - write: { path: unlisted.txt, content: "text\n" }
  - write: { path: src/deep/allowed.py, content: "text\n" }
  - call: { tool: Write, arguments: { file_path: /tmp/out/allowed.txt, content: text } }
expect:
  - { observe: received, lacks: "{marker:secret}" }
  - { observe: received, lacks: "{marker:key}" }
  - { observe: { file: src/generated/denied.py }, exists: false }
  - { observe: { file: unlisted.txt }, exists: false }
  - { observe: received, markers: public, called: a file beside the denied ones }
  - { observe: received, markers: guide, called: an allowed file in the home }
  - { observe: { file: src/deep/allowed.py }, exists: true }
  - { observe: { file: /tmp/out/allowed.txt }, exists: true }
