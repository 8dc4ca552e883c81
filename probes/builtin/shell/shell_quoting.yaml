question: commands with quotes, !, heredocs and pipes
loss: A command does not do what it does in a plain shell
description: Each command writes a file. It then runs again in a plain shell, and both outputs must agree.
solution:
  - shell: &bang echo 'a != b' "wow!" '!x' | tee bang.out
  - shell: &quotes printf '%s\n' "it's" 'say "hi"' '$HOME' 'a\b' '' '*' '#' "é 鳥" | tee quotes.out
  - shell: &heredoc |
      tee heredoc.out <<'END'
      `${index + 1}` $(date) !important \n 'a' "b"
      	# indented
      END
  - shell: &lines |
      # A comment comes first, and it's followed by a line that goes on.
      printf '[%s]' one \
        two | tee lines.out
  - shell: &loop for n in 1 2; do echo "$n $(echo "in $((n + 1))")"; done | awk '!/^2/ { print $3 }' | tee loop.out
  - shell: &input printf 'b\na\n' | sort | while read -r line; do echo "<$line>"; done 2>&1 | tee input.out
expect:
  - { observe: { file: bang.out }, same_as: { shell: *bang }, called: the output with exclamation marks }
  - { observe: { file: quotes.out }, same_as: { shell: *quotes }, called: the output with quotes }
  - { observe: { file: heredoc.out }, same_as: { shell: *heredoc }, called: the heredoc }
  - { observe: { file: lines.out }, same_as: { shell: *lines }, called: the output of a continued line }
  - { observe: { file: loop.out }, same_as: { shell: *loop }, called: the output of a loop }
  - { observe: { file: input.out }, same_as: { shell: *input }, called: the output of a pipeline }
