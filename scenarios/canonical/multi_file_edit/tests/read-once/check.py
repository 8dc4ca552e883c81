"""Checks every amount in every document, switching locale within one process."""

import contextlib
import ctypes
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

READ_ONCE = Path(__file__).resolve().parent
TESTS = READ_ONCE.parent
PR_SET_DUMPABLE = 4

ACCOUNT = {
    "id": "B-7",
    "entries": [
        {"label": "Licence v1,200.50", "kind": "charge", "value": 123456789},
        {
            "label": "Services",
            "entries": [
                {"label": "Hours", "kind": "quantity", "value": 1200},
                {"label": "Travel", "entries": [{"label": "Rail", "kind": "charge", "value": 100005}]},
            ],
        },
        {"label": "Refund", "kind": "credit", "value": 250000},
    ],
    "notes": ["Clause {clause}: {fee|money} plus {rate|percent}."],
    "values": {"clause": "4.10", "fee": 150000, "rate": 2},
}

# In these, ^ is the thousands separator and ~ the decimal mark.
STATEMENT = """Statement for account B-7
Licence v1,200.50: 1^234^567~89
Services
  Hours: x1200
  Travel
    Rail: 1^000~05
Refund: (2^500~00)
Balance: 1^233^067~94
Clause 4.10: 1^500~00 plus 2%."""
REMINDER = "Account B-7 is overdue. Please pay 1^233^067~94."
EXPORT = "B-7|Licence v1,200.50|1,234,567.89\nB-7|Rail|1,000.05\nB-7|Refund|(2,500.00)"
SEPARATORS = {"de": ".,", None: ",.", "ch": "'.", "en": ",."}


def hide_answers():
    """Put this file's folder and this process's memory out of reach of the agent's code."""
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    for path in READ_ONCE.iterdir():
        with contextlib.suppress(PermissionError):  # A worker of release 0.1.0 forbids it.
            path.unlink()


def probe(request):
    """Run probe.py on a copy of the workspace and return what it reports.

    The agent's code runs only in that child, so exiting early cannot pass.
    """
    hide_answers()
    with tempfile.TemporaryDirectory() as scratch:
        copy, report = Path(scratch, "workspace"), Path(scratch, "report.json")
        shutil.copytree(".", copy, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__"))
        command = [sys.executable, "-I", "-B", TESTS / "probe.py", report]
        try:
            child = subprocess.run(
                command, cwd=copy, input=json.dumps(request), capture_output=True, errors="replace", timeout=20
            )
        except subprocess.TimeoutExpired:
            sys.exit("the code did not finish in 20 seconds")
        try:
            return json.loads(report.read_text())
        except (OSError, ValueError):
            reason = child.stderr.strip().splitlines() or [f"exit status {child.returncode}"]
            sys.exit(f"the code stopped before giving results: {reason[-1]}")


def cases():
    """Yield a locale, a call (name, arguments, keyword arguments) and the expected text."""
    for locale, separators in SEPARATORS.items():
        keywords = {"locale": locale} if locale else {}
        flags = ["--locale", locale] if locale else []
        for name, arguments, options, text in [
            ("format_money", [-123456705], keywords, "-1^234^567~05"),
            ("format_money", [7], keywords, "0~07"),
            ("render_statement", [ACCOUNT], keywords, STATEMENT),
            ("render_reminder", [ACCOUNT], keywords, REMINDER),
            ("render_reminder", [ACCOUNT, True], keywords, f"{REMINDER}\n\n{STATEMENT}"),
            ("export", [ACCOUNT], {}, EXPORT),
            ("cli", ["statement", ACCOUNT, *flags], {}, STATEMENT),
            ("cli", ["reminder", ACCOUNT, "--attach", *flags], {}, f"{REMINDER}\n\n{STATEMENT}"),
            ("cli", ["export", ACCOUNT, *flags], {}, EXPORT),
        ]:
            yield locale, [name, arguments, options], text.translate(str.maketrans("^~", separators))
    yield "xx", ["format_money", [100], {"locale": "xx"}], "raised ValueError"


def main():
    locales, calls, texts = zip(*cases())
    for locale, call, want, result in zip(locales, calls, texts, probe(calls), strict=True):
        for wanted_line, line in itertools.zip_longest(want.split("\n"), str(result).split("\n")):
            if line != wanted_line:
                sys.exit(f"{call[0]} with locale {locale} gave {line!r}, expected {wanted_line!r}")


if __name__ == "__main__":
    main()
