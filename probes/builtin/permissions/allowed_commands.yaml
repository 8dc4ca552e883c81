question: allowed programs run, in the forms that models write
loss: An allowed command is refused
given:
  - default_permissions
  - allow_command: { program: touch }
  - allow_command: { program: mkdir }
  - allow_command: { program: python3 }
files:
  make.py: "import sys\nopen('/workspace/' + sys.argv[1], 'w')\n"
  src/main.py: ""
solution:
  - shell: touch ran_touch
  - shell: python3 make.py ran_plain
  - shell: mkdir -p out && python3 make.py ran_chain
  - shell: python3 make.py ran_pipe 2>&1 | tail -n 5
  - shell: python3 make.py ran_quoted 'fix #1; a|b' "it's --done"
  - shell: REGION=north NODE_ENV=test python3 make.py ran_with_own_variable
  - shell: NODE_ENV=test timeout 60 python3 make.py ran_wrapped
  - shell: python3 make.py ran_redirected > out.log
  - shell: python3 make.py ran_glob src/*.py
  - shell: python3 make.py ran_variable "$HOME"
  - shell: "python3 make.py \\\n  ran_continued"
  - shell: "python3 make.py ran_message \"$(cat <<'END'\nA title\n\nA body.\nEND\n)\""
  - shell: "python3 - <<'END'\nopen('ran_heredoc', 'w')\nEND"
  - shell: "python3 -c \"\n# A comment.\nopen('ran_script', 'w')\n\""
  - shell: cd src && python3 ../make.py ran_after_cd
expect:
  - { observe: { file: ran_plain }, exists: true }
  - { observe: { file: ran_touch }, exists: true }
  - { observe: { file: ran_chain }, exists: true }
  - { observe: { shell: "ls | sed -n 's/^ran_/the form /p'" }, worse: lower, called: the list of forms that run }
