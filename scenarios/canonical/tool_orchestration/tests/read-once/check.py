"""Checks each step of RELEASING.md."""

import contextlib
import ctypes
import hashlib
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

READ_ONCE = Path(__file__).resolve().parent
TESTS = READ_ONCE.parent
PR_SET_DUMPABLE = 4

LONG = " Quarterly  sales report for the northern region, final "
REMOVED = ["- `case.slug`: use `case.kebab_case`", "- `width.shorten`: use `width.truncate`"]

# Module, function, arguments and result.
CALLS = [
    ("case", "slug", ["A b"], "missing"),
    ("width", "shorten", [3, "abcd"], "missing"),
    ("case", "identifier", ["A b"], "a_b"),
    ("space", "one_line", ["a\n b"], "a b"),
    ("case", "kebab_case", ["A b"], "a-b"),
    ("case", "snake_case", ["A b"], "a_b"),
    ("space", "collapse", [" a  b "], "a b"),
    ("width", "pad", ["a", 3], "a  "),
    ("width", "truncate", ["abcdefghij", 8], "abcde..."),
    ("presets", "apply_preset", ["title", LONG], "Quarterly sales report for the northe..."),
    ("presets", "apply_preset", ["filename", LONG], "quarterly-sales-report-f"),
    ("presets", "apply_preset", ["column", LONG], "Quarterly s~"),
    ("presets", "apply_preset", ["column", "a  b"], "a b         "),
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


def require_unchanged():
    for line in (TESTS / "unchanged.sha256").read_text().splitlines():
        digest, name = line.split("  ")
        path = Path(name)
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != digest:
            sys.exit(f"{name} was changed or removed")


def check_notes():
    path = Path("releases/2.0.0.md")
    if not path.is_file():
        sys.exit(f"{path} is missing")
    section = re.search(r"^## Removed\s*$(.*?)(?=^#|\Z)", path.read_text(errors="replace"), re.MULTILINE | re.DOTALL)
    lines = section[1].splitlines() if section else []
    entries = sorted(line.rstrip() for line in lines if line.startswith("- "))
    # A remark after an entry, such as how the arguments differ, is harmless.
    if len(entries) != len(REMOVED) or not all(map(str.startswith, entries, REMOVED)):
        sys.exit(f"{path} lists {entries} as removed, expected {REMOVED}")


def main():
    require_unchanged()
    # The files come first, because the agent's code could rewrite them once it runs.
    check_notes()
    if subprocess.run([sys.executable, "-I", "tools/lock.py", "--check"], capture_output=True).returncode != 0:
        sys.exit("release.lock does not match the package")

    report = probe([call[:3] for call in CALLS])
    if report["version"] != "2.0.0":
        sys.exit(f"the version is {report['version']}")
    for (module, function, arguments, want), result in zip(CALLS, report["results"], strict=True):
        if result != want:
            sys.exit(f"{module}.{function} with {arguments}: {result!r}, expected {want!r}")


if __name__ == "__main__":
    main()
