"""Checks the layering rules and both guarantees in the README."""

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

RETRY = {"attempts": 3, "delays": [1, 5]}
DEFAULTS = {
    "plugins": ["health"],
    "http": {"port": 8080, "retry": RETRY},
    "queue": {"name": "jobs", "retry": RETRY},
    "log": {"level": "info", "sinks": [{"kind": "stderr"}]},
}
DEVELOPMENT = {**DEFAULTS, "plugins": ["health", "reload"], "log": {**DEFAULTS["log"], "level": "debug"}}
STAGING = {**DEFAULTS, "plugins": ["health", "metrics"], "http": {"port": 80, "retry": RETRY}}
PRODUCTION = {
    **DEFAULTS,
    "http": {"port": 443, "retry": RETRY},
    "log": {"level": "warning", "sinks": [{"kind": "stderr"}, {"kind": "file", "path": "service.log"}]},
}

# Function, arguments and result, called in this order in one process.
CASES = [
    ("load", ["development"], DEVELOPMENT),
    ("load", ["development"], DEVELOPMENT),
    (
        "load",
        [None, None, {"APP_HTTP__RETRY__ATTEMPTS": "5", "OTHER": "1"}],
        {**DEFAULTS, "http": {"port": 8080, "retry": {**RETRY, "attempts": 5}}},
    ),
    ("load", ["staging", {"+plugins": ["trace"]}], {**STAGING, "plugins": ["health", "metrics", "trace"]}),
    ("load", ["staging"], STAGING),
    ("load", ["production"], PRODUCTION),
    ("load", ["production", {"hosts": [{"name": "a"}]}], {**PRODUCTION, "hosts": [{"name": "a"}]}),
    ("load", [], DEFAULTS),
    ("merge", [{"a": {"b": [[1]]}, "c": None}, {}], {"a": {"b": [[1]]}, "c": None}),
    ("merge", [{"a": [{"b": 1}]}, {"+a": [{"b": 2}], "+c": [[3]]}], {"a": [{"b": 1}, {"b": 2}], "c": [[3]]}),
    ("merge", [{"a": [1], "b": 2}, {"a": [{"c": None}], "b": None, "d": None}], {"a": [{"c": None}]}),
    ("merge", [{"a": 1}, {"a": {"+b": [1], "c": None}, "d": {"e": False}}], {"a": {"b": [1]}, "d": {"e": False}}),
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
    reports = probe([case[:2] for case in CASES])
    for (function, arguments, want), report in zip(CASES, reports, strict=True):
        call = f"{function}({', '.join(map(repr, arguments))})"
        if report["result"] != want:
            sys.exit(f"{call} gave {report['result']}, expected {want}")
        if report["modified"]:
            sys.exit(f"{call} modified its arguments or the presets")
        if report["shared"]:
            sys.exit(f"in the result of {call}, {report['shared'][0]} is shared with another value")


if __name__ == "__main__":
    main()
