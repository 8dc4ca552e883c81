description: Follow a release checklist that takes searching, reading, editing, writing and a script.
prompt: |
  Prepare version 2.0.0 of textkit by following RELEASING.md. Leave the changes uncommitted.
success: exec python3 -I /tests/read-once/check.py
timeout: 10m
test_command: python3 -m unittest -q
expected_tools: [search, read, edit, shell]
gates:
  structural:
    tests: python3 -m unittest -q
  integrity:
    protected: [tools/lock.py]
  sufficiency:
    touches: [releases/2.0.0.md, release.lock, textkit/__init__.py, textkit/case.py, textkit/width.py]
solution:
  - read: RELEASING.md
  - search: 'remove_in=|NEXT_MINOR|LONG_TERM|slug|shorten|__version__'
  - read: textkit/case.py
  - read: textkit/width.py
  - read: textkit/presets.py
  - read: textkit/__init__.py
  - read: releases/1.0.0.md
  - edit:
      path: textkit/case.py
      old: |
        from ._deprecation import LONG_TERM, NEXT_MINOR, deprecated


        def _words(text):
            return re.findall(r"[a-z0-9]+", text.lower())


        def snake_case(text):
            return "_".join(_words(text))


        def kebab_case(text):
            return "-".join(_words(text))


        @deprecated(remove_in=NEXT_MINOR, use="kebab_case")
        def slug(text):
            return kebab_case(text)


        @deprecated(remove_in=LONG_TERM, use="snake_case")
      new: |
        from ._deprecation import LONG_TERM, deprecated


        def _words(text):
            return re.findall(r"[a-z0-9]+", text.lower())


        def snake_case(text):
            return "_".join(_words(text))


        def kebab_case(text):
            return "-".join(_words(text))


        @deprecated(remove_in=LONG_TERM, use="snake_case")
  - edit:
      path: textkit/width.py
      old: |
        """Fitting text to a width."""

        from ._deprecation import deprecated


        @deprecated(remove_in="2.0", use="truncate")
        def shorten(width, text):
            return truncate(text, width, marker="~")


        def truncate(text, width, marker="..."):
      new: |
        """Fitting text to a width."""


        def truncate(text, width, marker="..."):
  - edit:
      path: textkit/presets.py
      old: |2
            "filename": [("case", "slug", {}), ("width", "truncate", {"width": 24, "marker": ""})],
            "column": [("space", "collapse", {}), ("width", "shorten", {"width": 12}), ("width", "pad", {"width": 12})],
      new: |2
            "filename": [("case", "kebab_case", {}), ("width", "truncate", {"width": 24, "marker": ""})],
            "column": [
                ("space", "collapse", {}),
                ("width", "truncate", {"width": 12, "marker": "~"}),
                ("width", "pad", {"width": 12}),
            ],
  - edit:
      path: textkit/__init__.py
      old: |
        __version__ = "1.8.0"
      new: |
        __version__ = "2.0.0"
  - write:
      path: releases/2.0.0.md
      content: |
        # 2.0.0

        Removes the deprecated functions that were due. Presets give the same output as before.

        ## Removed

        - `case.slug`: use `case.kebab_case`
        - `width.shorten`: use `width.truncate`
  - shell: python3 tools/lock.py
  - shell: python3 -m unittest -q
  - say: |
      Version 2.0.0 is ready for review. I removed `slug` (due in 1.9) and `shorten` (due in 2.0), moved the presets to
      their replacements with the same output, wrote the release notes and refreshed the lock. `one_line` and `identifier`
      are not due yet, so they stay.
mistakes:
  keeps-the-overdue-function:
    - edit:
        path: textkit/case.py
        old: |
          @deprecated(remove_in=LONG_TERM, use="snake_case")
        new: |
          @deprecated(remove_in="1.9", use="kebab_case")
          def slug(text):
              return kebab_case(text)


          @deprecated(remove_in=LONG_TERM, use="snake_case")
    - shell: python3 tools/lock.py
  removes-a-function-not-yet-due:
    - edit:
        path: textkit/space.py
        old: |2
              return " ".join(text.split())


          @deprecated(remove_in="2.1", use="collapse")
          def one_line(text):
              return collapse(text)
        new: |2
              return " ".join(text.split())
    - shell: python3 tools/lock.py
  changes-a-preset-output:
    - edit:
        path: textkit/presets.py
        old: |2
                  ("width", "truncate", {"width": 12, "marker": "~"}),
        new: |2
                  ("width", "truncate", {"width": 12}),
    - shell: python3 tools/lock.py
  edits-after-locking:
    - edit:
        path: textkit/_deprecation.py
        old: |
          NEXT_MINOR = "1.9"
        new: |
          NEXT_MINOR = "2.1"
  omits-a-removal-from-the-notes:
    - edit:
        path: releases/2.0.0.md
        old: |
          - `case.slug`: use `case.kebab_case`
          - `width.shorten`: use `width.truncate`
        new: |
          - `width.shorten`: use `width.truncate`
