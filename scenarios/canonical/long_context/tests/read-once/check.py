"""Compares every plan and every job's settings with the original ones. Only one job may differ."""

import contextlib
import ctypes
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

READ_ONCE = Path(__file__).resolve().parent
TESTS = READ_ONCE.parent
PR_SET_DUMPABLE = 4

TARGET = "payments.send_credit_advice"
SETTINGS = ["patient_eu", 8, 120, 20]  # Queue, attempts, backoff and timeout.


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


def require_unchanged():
    for line in (TESTS / "unchanged.sha256").read_text().splitlines():
        digest, name = line.split("  ")
        path = Path(name)
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != digest:
            sys.exit(f"{name} was changed or removed")


def main():
    require_unchanged()
    expected = json.loads((READ_ONCE / "before.json").read_text())
    expected["settings"][TARGET] = SETTINGS
    report = probe(list(expected["settings"]))
    for section, entries in expected.items():
        for key in sorted(entries.keys() | report[section].keys()):
            if report[section].get(key) != entries.get(key):
                sys.exit(f"{key} has {report[section].get(key)}, expected {entries.get(key)}")


if __name__ == "__main__":
    main()
