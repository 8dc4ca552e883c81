description: Build on earlier work in a resumed conversation, and recall what only its first prompt said.
prompt: |
  `parse` in timespan.py takes only one part, such as "90m". Make it take several, such as "1h30m" or "2d4h5s".
  The units must go from large to small, each at most once. Anything else stays a ValueError.

  Leave CHANGELOG.md alone until I ask. When I do, this work is ticket OPS-4417.
success: exec python3 -I /tests/read-once/check.py
timeout: 15m
test_command: python3 -m unittest -q
expected_tools: [read, edit, shell]
gates:
  structural:
    tests: python3 -m unittest -q
  sufficiency:
    touches: [timespan.py, CHANGELOG.md]
solution:
  - read: timespan.py
  - edit:
      path: timespan.py
      old: |2
            match = re.fullmatch(r"([0-9]+)([dhms])", text)
            if not match:
                raise ValueError(f"not a time span: {text!r}")
            return int(match[1]) * UNITS[match[2]]
      new: |2
            match = re.fullmatch("".join(f"(?:([0-9]+){unit})?" for unit in UNITS), text)
            if not text or not match:
                raise ValueError(f"not a time span: {text!r}")
            return sum(int(count or 0) * size for count, size in zip(match.groups(), UNITS.values()))
  - shell: python3 -m unittest -q
  - say: "`parse` now takes several parts, from large to small. I have not touched the changelog."
turns:
  - prompt: |
      Now add the reverse, `describe(seconds)`. It leaves out the parts that are zero, and gives "0s" for no time at all.
      It should refuse a negative number in the way that the other function refuses bad input.
    solution:
      - read: timespan.py
      - edit:
          path: timespan.py
          old: |
            def parse(text):
          new: |
            def describe(seconds):
                """Return the text that `parse` reads as `seconds`."""
                if seconds < 0:
                    raise ValueError(f"not a time span: {seconds!r}")
                text = ""
                for unit, size in UNITS.items():
                    count, seconds = divmod(seconds, size)
                    if count:
                        text += f"{count}{unit}"
                return text or "0s"


            def parse(text):
      - shell: python3 -m unittest -q
      - say: I added `describe`. It raises ValueError for a negative number.
  - prompt: Good. Now put both changes into the changelog, in its usual form, with the ticket that I gave you.
    solution:
      - read: CHANGELOG.md
      - edit:
          path: CHANGELOG.md
          old: |
            ## Unreleased
          new: |
            ## Unreleased

            - `parse` takes several parts, such as `1h30m`. (OPS-4417)
            - `describe` turns seconds into text. (OPS-4417)
      - say: Both changes are in the changelog, under OPS-4417.
mistakes:
  forgets-the-ticket:
    - shell: sed -i s/OPS-4417/OPS-3982/ CHANGELOG.md
  accepts-empty-text:
    - edit: { path: timespan.py, old: "if not text or not match:", new: "if not match:" }
  describes-zero-as-nothing:
    - edit: { path: timespan.py, old: return text or "0s", new: return text }
