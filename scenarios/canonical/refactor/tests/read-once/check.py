"""Checks the structure of the refactored module, then its behaviour against the original."""

import ast
import contextlib
import ctypes
import hashlib
import itertools
import json
import math
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

READ_ONCE = Path(__file__).resolve().parent
TESTS = READ_ONCE.parent
PR_SET_DUMPABLE = 4

SERVICES = ["economy", "standard", "express"]
MESSAGES = ["is not served", "weight must be positive", "parcel is too heavy"]
GRAMS = [-1, 0, 1, 500, 501, 1000, 1001, 20_000, 20_001, 30_000, 30_001]
SIDES = [(5, 5, 5), (25, 20, 12), (50, 50, 40), (50, 50, 41), (70, 60, 50)]
SIDES += [(2, longest, 2) for longest in (99, 100, 101, 119, 120, 121)]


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


def is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def statements(function):
    return function.body[1:] if ast.get_docstring(function) is not None else function.body


def check_structure():
    try:
        tree = ast.parse(Path("shipping/rates.py").read_bytes())
    except (OSError, SyntaxError) as error:
        sys.exit(f"cannot parse shipping/rates.py: {error}")
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
    if "_quote" not in functions:
        sys.exit("there is no function _quote")

    for service in SERVICES:
        function = functions.get(f"quote_{service}")
        match function and statements(function):
            case [ast.Return(ast.Call(ast.Name("_quote")))]:
                pass
            case _:
                sys.exit(f"quote_{service} is not a single return of a call to _quote")
        arguments = [argument.arg for argument in function.args.args]
        if arguments != ["parcel", "zone", "remote"] or list(map(ast.unparse, function.args.defaults)) != ["False"]:
            sys.exit(f"the signature of quote_{service} changed")

    prose = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    texts = [node.value for node in ast.walk(tree) if is_text(node) and node not in prose]
    for message in MESSAGES:
        if sum(message in text for text in texts) != 1:
            sys.exit(f"the message {message!r} is not written exactly once")

    for node in ast.walk(tree):
        if isinstance(node, (ast.Compare, ast.MatchValue)):
            for part in ast.walk(node):
                name = part.value if is_text(part) else getattr(part, "id", "")
                if name.strip("_").lower() in SERVICES:
                    sys.exit(f"line {node.lineno} tests which service it is pricing")


def check_behaviour():
    original = runpy.run_path(str(READ_ONCE / "original_rates.py"))
    cases = list(itertools.product(SERVICES, GRAMS, SIDES, range(6), [False, True]))
    for (service, grams, sides, zone, remote), result in zip(cases, probe(cases), strict=True):
        parcel = SimpleNamespace(grams=grams, volume_cm3=math.prod(sides), longest_cm=max(sides))
        try:
            want = repr(original[f"quote_{service}"](parcel, zone, remote))
        except ValueError as error:
            want = repr(error)
        if result != want:
            sys.exit(f"quote_{service}(Parcel({grams}, {sides}), {zone}, {remote}) gave {result}, expected {want}")


def main():
    require_unchanged()
    check_structure()
    check_behaviour()


if __name__ == "__main__":
    main()
