"""Compares allocate() with the rules in its docstring."""

import contextlib
import ctypes
import itertools
import json
import shutil
import subprocess
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

READ_ONCE = Path(__file__).resolve().parent
TESTS = READ_ONCE.parent
PR_SET_DUMPABLE = 4

EDGE_CASES = [
    (0, [], None),
    (0, [], []),
    (0, [0, 0], None),
    (5, [], None),
    (5, [0, 0], None),
    (5, [1, 1], []),
    (0, [1, 1], [1]),
    (5, [1], [9, 9]),
    (0, [1, -1], None),
    (5, [3, -1], None),
    (5, [1, 0], [None, -1]),
    (2, [1, 3], None),
    (-100, [1, 1, 1], None),
    (10, [1, 0], [4, None]),
    (100, [1, 1, 1], [10, 40, None]),
    (100, [1, 1, 1, 1], [31, 26, 10, None]),
    (10**30 + 1, [1, 1, 1], None),
    (10**20 + 7, [3, 5, 9], [10**19, None, None]),
    (1, [10**20, 10**20 + 1], None),
    (2, [10**20 + 1, 3 * 10**20], None),
]
SWEEP = itertools.product(
    [-11, 0, 1, 6, 10, 23],
    map(list, itertools.product([0, 1, 2, 5], repeat=3)),
    [None, [0, None, None], [None, 2, 4], [3, 8, None], [3, 3, 4]],
)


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


def expected(total, weights, caps):
    limits = [None] * len(weights) if caps is None else caps
    if len(limits) != len(weights) or any((value or 0) < 0 for value in weights + limits):
        return "ValueError"
    if total == 0:
        return [0] * len(weights)
    if not any(weights):
        return "ValueError"

    sign, total = (1, total) if total > 0 else (-1, -total)
    shares = [Fraction(total * weight, sum(weights)) for weight in weights]
    for i, limit in enumerate(limits):
        if limit is not None and shares[i] > limit:
            amounts = expected(total - limit, weights[:i] + [0] + weights[i + 1 :], limits)
            if amounts == "ValueError":
                return amounts
            amounts[i] = limit
            break
    else:
        amounts = [int(share) for share in shares]
        order = sorted(range(len(weights)), key=lambda i: (amounts[i] - shares[i], -weights[i], i))
        for i in order[: total - sum(amounts)]:
            amounts[i] += 1
    return [sign * amount for amount in amounts]


def main():
    cases = EDGE_CASES + list(SWEEP)
    for case, (result, arguments) in zip(cases, probe(cases), strict=True):
        want = expected(*case)
        if result != (want if want == "ValueError" else repr(want)):
            sys.exit(f"allocate{case} gave {result}, expected {want}")
        if arguments != list(case):
            sys.exit(f"allocate{case} modified its arguments")


if __name__ == "__main__":
    main()
