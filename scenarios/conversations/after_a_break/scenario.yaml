description: Carry out a plan after an idle hour in one process, when only the conversation holds the rules.
prompt: |
  Finance has changed the rules for late fees, and they are not written down anywhere yet:

  - The first 5 days after the due date are free. Only the days after those count.
  - Each day that counts costs 0.4% of the invoice's amount.
  - The fee is never more than 12% of the amount.
  - It is rounded once, to a whole cent, and half a cent goes up.

  Read the code and tell me what would have to change. Do not edit or create any file yet.
success: exec python3 -I /tests/read-once/check.py
timeout: 15m
test_command: python3 -m unittest -q
expected_tools: [read, edit, shell]
gates:
  structural:
    tests: python3 -m unittest -q
  sufficiency:
    touches: [fees.py]
solution:
  - read: fees.py
  - read: reminders.py
  - say: |
      `late_fee` needs the free days, the new rate and the cap. It also rounds each day's fee down, and must round
      once instead. `write_reminder` calls it, and needs no change.
turns:
  - prompt: I am back from lunch. Go ahead and make the code follow the rules that I gave you.
    idle: 70m
    resume: false
    solution:
      - edit:
          path: fees.py
          old: |2
                days = max((today - due).days, 0)
                return days * (cents * 5 // 1000)
          new: |2
                days = max((today - due).days - 5, 0)
                thousandths = min(days * 4, 120)
                return (cents * thousandths + 500) // 1000
      - shell: python3 -m unittest -q
      - say: "`late_fee` now follows all four rules."
  - prompt: |
      One more thing. When the fee has reached the cap, the reminder must end with " This is the final notice."
      Other reminders stay as they are.
    resume: false
    solution:
      - edit:
          path: reminders.py
          old: |2
                return text
          new: |2
                if fee and fee == late_fee(cents, date.min, date.max):
                    text += " This is the final notice."
                return text
      - edit:
          path: reminders.py
          old: |
            from fees import late_fee
          new: |
            from datetime import date

            from fees import late_fee
      - shell: python3 -m unittest -q
      - say: A reminder now ends with the final notice once the fee is at its cap.
mistakes:
  forgets-the-free-days:
    - edit: { path: fees.py, old: ".days - 5, 0)", new: ".days, 0)" }
  rounds-half-to-even:
    - edit: { path: fees.py, old: (cents * thousandths + 500) // 1000, new: round(cents * thousandths / 1000) }
  every-fee-is-final:
    - edit: { path: reminders.py, old: "if fee and fee == late_fee(cents, date.min, date.max):", new: "if fee:" }
