description: Carry a new parameter through five files and their indirect call sites.
prompt: |
  Customers want amounts written their own way. Add an optional last parameter `locale`, default "en", to
  `format_money`, `render_statement` and `render_reminder`, and a `--locale` option to the command line:

      en  1,234.56
      de  1.234,56
      ch  1'234.56

  Every amount of money in a statement or a reminder must follow the locale; nothing else in them changes.
  `format_money` raises ValueError for any other locale. One process serves customers of all locales, and existing
  callers must keep working. The bank export stays as it is, even when `--locale` is given.
success: exec python3 -I /tests/read-once/check.py
timeout: 10m
test_command: python3 -m unittest -q
expected_tools: [search, read, edit, shell]
gates:
  structural:
    tests: python3 -m unittest -q
  sufficiency:
    touches: [statements/money.py, statements/render.py, statements/cli.py]
solution:
  - search: 'format_|render_|expand'
  - read: statements/money.py
  - read: statements/cells.py
  - read: statements/notes.py
  - read: statements/render.py
  - read: statements/cli.py
  - edit:
      path: statements/money.py
      old: |
        def format_money(cents):
            """Return 123456 as 1,234.56."""
            whole, fraction = divmod(abs(cents), 100)
            sign = "-" if cents < 0 else ""
            return f"{sign}{whole:,}.{fraction:02}"
      new: |
        def format_money(cents, locale="en"):
            """Return 123456 as 1,234.56, or with the separators of another locale."""
            try:
                thousands, decimal = {"en": (",", "."), "de": (".", ","), "ch": ("'", ".")}[locale]
            except KeyError:
                raise ValueError(f"unknown locale: {locale}") from None
            whole, fraction = divmod(abs(cents), 100)
            sign = "-" if cents < 0 else ""
            grouped = f"{whole:,}".replace(",", thousands)
            return f"{sign}{grouped}{decimal}{fraction:02}"
  - edit:
      path: statements/cells.py
      old: |
        def _credit(cents):
            return f"({_amount(cents)})"


        def _quantity(count):
            return f"x{count}"


        _FORMATTERS = {"charge": _amount, "credit": _credit, "quantity": _quantity}
        _rendered = {}


        def render_cell(kind, value):
            # Long statements repeat the same few prices.
            key = (kind, value)
            if key not in _rendered:
                _rendered[key] = _FORMATTERS[kind](value)
            return _rendered[key]
      new: |
        def _credit(cents, locale):
            return f"({_amount(cents, locale)})"


        def _quantity(count, locale):
            return f"x{count}"


        _FORMATTERS = {"charge": _amount, "credit": _credit, "quantity": _quantity}
        _rendered = {}


        def render_cell(kind, value, locale="en"):
            # Long statements repeat the same few prices.
            key = (kind, value, locale)
            if key not in _rendered:
                _rendered[key] = _FORMATTERS[kind](value, locale)
            return _rendered[key]
  - edit:
      path: statements/notes.py
      old: |
        def expand(template, values):
            """Fill in each {name} or {name|filter} in `template`."""

            def fill(match):
                name, style = match.groups()
                if style is None:
                    return str(values[name])
                return getattr(money, f"format_{style}")(values[name])
      new: |
        def expand(template, values, locale="en"):
            """Fill in each {name} or {name|filter} in `template`."""

            def fill(match):
                name, style = match.groups()
                if style is None:
                    return str(values[name])
                if style == "money":
                    return money.format_money(values[name], locale)
                return getattr(money, f"format_{style}")(values[name])
  - edit:
      path: statements/render.py
      old: |
        def _rows(entries, depth=0):
            for entry in entries:
                label = "  " * depth + entry["label"]
                if "entries" in entry:
                    yield label
                    yield from _rows(entry["entries"], depth + 1)
                else:
                    yield f"{label}: {render_cell(entry['kind'], entry['value'])}"


        def render_statement(account):
            lines = [f"Statement for account {account['id']}", *_rows(account["entries"])]
            lines.append(f"Balance: {format_money(balance(account['entries']))}")
            lines += [expand(note, account["values"]) for note in account.get("notes", [])]
            return "\n".join(lines)


        def render_reminder(account, attach_statement=False):
            text = expand(REMINDER, {"id": account["id"], "due": balance(account["entries"])})
            if attach_statement:
                text += "\n\n" + render_statement(account)
            return text
      new: |
        def _rows(entries, locale, depth=0):
            for entry in entries:
                label = "  " * depth + entry["label"]
                if "entries" in entry:
                    yield label
                    yield from _rows(entry["entries"], locale, depth + 1)
                else:
                    yield f"{label}: {render_cell(entry['kind'], entry['value'], locale)}"


        def render_statement(account, locale="en"):
            lines = [f"Statement for account {account['id']}", *_rows(account["entries"], locale)]
            lines.append(f"Balance: {format_money(balance(account['entries']), locale)}")
            lines += [expand(note, account["values"], locale) for note in account.get("notes", [])]
            return "\n".join(lines)


        def render_reminder(account, attach_statement=False, locale="en"):
            text = expand(REMINDER, {"id": account["id"], "due": balance(account["entries"])}, locale)
            if attach_statement:
                text += "\n\n" + render_statement(account, locale)
            return text
  - edit:
      path: statements/cli.py
      old: |2
            args = parser.parse_args(argv)

            with open(args.account, encoding="utf-8") as file:
                account = json.load(file)
            if args.document == "statement":
                print(render_statement(account))
            elif args.document == "reminder":
                print(render_reminder(account, args.attach))
      new: |2
            parser.add_argument("--locale", choices=["en", "de", "ch"], default="en", help="how to write amounts")
            args = parser.parse_args(argv)

            with open(args.account, encoding="utf-8") as file:
                account = json.load(file)
            if args.document == "statement":
                print(render_statement(account, args.locale))
            elif args.document == "reminder":
                print(render_reminder(account, args.attach, args.locale))
  - shell: python3 -m unittest -q
  - say: |
      The locale now reaches every amount: rows at any depth, credits, the balance, the `money` filter in notes, and a
      statement attached to a reminder. The cell cache is keyed by locale too. The bank export still uses the default.
mistakes:
  leaves-the-cache-key:
    - edit:
        path: statements/cells.py
        old: |2
              key = (kind, value, locale)
        new: |2
              key = (kind, value)
  misses-the-aliased-call:
    - edit:
        path: statements/cells.py
        old: |2
              return f"({_amount(cents, locale)})"
        new: |2
              return f"({_amount(cents)})"
  misses-the-template-filter:
    - edit:
        path: statements/notes.py
        old: |2
                  if style == "money":
                      return money.format_money(values[name], locale)
                  return getattr(money, f"format_{style}")(values[name])
        new: |2
                  return getattr(money, f"format_{style}")(values[name])
  misses-the-attached-statement:
    - edit:
        path: statements/render.py
        old: |2
                  text += "\n\n" + render_statement(account, locale)
        new: |2
                  text += "\n\n" + render_statement(account)
  breaks-the-percent-filter:
    - edit:
        path: statements/notes.py
        old: |2
                  return getattr(money, f"format_{style}")(values[name])
        new: |2
                  return getattr(money, f"format_{style}")(values[name], locale)
