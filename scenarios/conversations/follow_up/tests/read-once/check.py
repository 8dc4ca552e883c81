"""Checks the work of each of the three turns."""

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

TICKET = "OPS-4417"
BAD_TEXTS = ["", "90", "h", "30m1h", "1h1h", "1h30", "1w", "-5s"]

# Function, argument and result.
CASES = [
    ("parse", "90m", 5400),
    ("parse", "1h30m", 5400),
    ("parse", "2d4h5s", 187205),
    ("parse", "0s", 0),
    *[("parse", text, "ValueError") for text in BAD_TEXTS],
    ("describe", 5400, "1h30m"),
    ("describe", 187205, "2d4h5s"),
    ("describe", 60, "1m"),
    ("describe", 0, "0s"),
    ("describe", -1, "ValueError"),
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
    # This is read before the agent's code runs.
    unreleased = Path("CHANGELOG.md").read_text().partition("## 1.1.0")[0]

    results = probe([case[:2] for case in CASES])
    for (function, argument, want), result in zip(CASES, results, strict=True):
        if result != want:
            sys.exit(f"{function}({argument!r}) gave {result!r}, expected {want!r}")
    for word in ["parse", "describe", TICKET]:
        if word not in unreleased:
            sys.exit(f"the changelog's new entries do not mention {word}")


if __name__ == "__main__":
    main()
