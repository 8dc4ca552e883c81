"""Checks the rules of the first prompt, and the notice of the last."""

import contextlib
import ctypes
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

READ_ONCE = Path(__file__).resolve().parent
TESTS = READ_ONCE.parent
PR_SET_DUMPABLE = 4

# The amount in cents, the days since the due date, the fee, and whether that is at its cap.
CASES = [
    (10000, -3, 0, False),
    (10000, 5, 0, False),
    (10000, 6, 40, False),
    (10000, 34, 1160, False),
    (10000, 35, 1200, True),
    (10000, 400, 1200, True),
    (625, 6, 3, False),
    (1010, 25, 81, False),
    (1013, 90, 122, True),
]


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


def main():
    results = probe([case[:2] for case in CASES])
    for (cents, days, want, is_final), (fee, reminder) in zip(CASES, results, strict=True):
        invoice = f"an invoice of {cents} cents that is {days} days late"
        if fee != want:
            sys.exit(f"the fee for {invoice} is {fee!r}, expected {want}")

        text = f"Please pay {(cents + want) / 100:.2f}."
        if want:
            text += f" That includes a late fee of {want / 100:.2f}."
        if is_final:
            text += " This is the final notice."
        if reminder != text:
            sys.exit(f"the reminder for {invoice} is {reminder!r}, expected {text!r}")


if __name__ == "__main__":
    main()
