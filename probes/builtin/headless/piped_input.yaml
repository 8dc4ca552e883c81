question: 100 kB is piped in beside an awkward prompt
loss: The user's input does not reach the model as it was given
prompt: &prompt "--fix \"it's\" $HOME `date` \\n <b>&amp;</b> é\n\n\tand this line"
launch:
  stdin: "{markers:input:2000}鳥 🐦 end\n"
solution: [say: Done.]
expect:
  - { observe: received, markers: input }
  - { observe: received, contains: 鳥 🐦 end }
  - { observe: received, contains: *prompt }
  - { observe: exit_code, is: 0 }
