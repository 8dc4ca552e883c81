"""Checks docs/quantifiers.md and the README's promises, through the public interface."""

import contextlib
import ctypes
import json
import subprocess
import sys
import tempfile
from pathlib import Path

READ_ONCE = Path(__file__).resolve().parent
TESTS = READ_ONCE.parent
PR_SET_DUMPABLE = 4

FACTS = {
    **{"yes": True, "no": False, "limit": 2, "text": "ab", "any": True, "all": 3, "in": [True], "x": {"n": 9}},
    **{"empty": [], "numbers": [1, 2, 3], "holes": [1, None], "objects": [{"n": 1}, {}], "grid": [[1], [2, 3]]},
    "order": {"items": [{"n": 1, "tags": ["a"]}, {"n": 3, "tags": []}], "limit": 2},
}

# A rule in canonical form, its result for FACTS, and its fields.
RULES = [
    ("(yes or no) and not (limit > 2 or no)", True, "limit no yes"),
    ('text != "any x in y: z" and missing', None, "missing text"),
    ("any", True, "any"),
    ("any and all > 2 or in", True, "all any in"),
    ("not any or all.in == any", None, "all.in any"),
    ("any in in in: in", True, "in"),
    ("all any in in: any and all == 3", True, "all in"),
    ("any x in numbers: x > limit", True, "limit numbers"),
    ("all x in numbers: x > limit", False, "limit numbers"),
    ("any x in numbers: x > 3", False, "numbers"),
    ("all x in numbers: x < 2 or x >= 2", True, "numbers"),
    ("any x in numbers: x", None, "numbers"),
    ("any x in empty: true", False, "empty"),
    ("all x in empty: false", True, "empty"),
    ("any x in missing: false", None, "missing"),
    ("all x in text: true", None, "text"),
    ("all x in order: true", None, "order"),
    ("any x in holes: x == 1", True, "holes"),
    ("any x in holes: x == 2", None, "holes"),
    ("all x in holes: x == 1", None, "holes"),
    ("all x in holes: x == 2", False, "holes"),
    ("any limit in holes: limit == 2", None, "holes"),
    ("any x in objects: x.n == 9", None, "objects"),
    ("any x in grid: x.length == 1", None, "grid"),
    ("any __proto__ in numbers: __proto__ == 2 and yes", True, "numbers yes"),
    ("any lim in numbers: lim > limit", True, "limit numbers"),
    ("any limit in numbers: limit > order.limit", True, "numbers order.limit"),
    ("any order in order.items: order.n == 3", True, "order.items"),
    ("all x in grid: any x in x: x < 3", True, "grid"),
    ("any x in numbers: (all x in empty: no) and x == 3", True, "empty no numbers"),
    ("(any x in numbers: x == 3) and x.n == 9", True, "numbers x.n"),
    ("any x in empty: no or yes", False, "empty no yes"),
    ("(any x in empty: no) or yes", True, "empty no yes"),
    ("yes and (any x in empty: no) or yes", True, "empty no yes"),
    ("not (all x in empty: yes) or yes", True, "empty yes"),
    ("any i in order.items: all tag in i.tags: i.n > order.limit", True, "order.items order.limit"),
    ("all x in numbers: any y in numbers: y > x", False, "numbers"),
]

MALFORMED = [
    *["any x", "any x in", "any x in xs", "any x in xs:", "any x in xs x", "any x xs: x", "any x of xs: x", "a: b"],
    *["any x.y in xs: x", "any true in xs: x", "any not in xs: x", "any x in 3: x", "any x in null: x"],
    *["any x in (xs): x", "some x in xs: x", "a == any x in xs: x"],
]

REWRITES = [
    (["format", "( any  x in xs :(x or(y)) )"], "any x in xs: x or y"),
    (["format", "a and all x in xs:x or b"], "a and (all x in xs: x or b)"),
    (["format", "not any x in xs: x and b"], "not (any x in xs: x and b)"),
    (["format", "all x in xs: (any y in x: y)"], "all x in xs: any y in x: y"),
    (["simplify", "1 < 2 and not not a"], "a"),
    (["simplify", "true and (any x in xs: 1 > 2 or not not x.a)"], "any x in xs: x.a"),
    (["simplify", "all x in xs: any y in x: y > 1 and true"], "all x in xs: any y in x: y > 1"),
    (["rename", "a.b > ab or a", "a", "c.d"], "c.d.b > ab or c.d"),
    (["rename", "any x in a.list: x > a.n", "a", "b"], "any x in b.list: x > b.n"),
    (["rename", "(any a in a.list: a.n) or a.n", "a", "b"], "(any a in b.list: a.n) or b.n"),
    (["rename", "any a in xs: a.n", "a.n", "b"], "any a in xs: a.n"),
    (["rename", "any x in xs: x", "xs", "x"], "any x in x: x"),
    (["rename", "a and (any x in xs: x)", "a", "x.a"], "x.a and (any x in xs: x)"),
    (["rename", "any x in xs: any a in x: a", "a", "x"], "any x in xs: any a in x: a"),
    (["rename", "any a in xs: a.n", "a.n", "a.m"], "any a in xs: a.n"),
]

# Names that a new variable might be given, all of them taken.
TAKEN = ["v_", "_v", "v1", "v2", "v_1", "v_2", "v0", "x", "item"]
# Each holds for FACTS, and must still hold once `limit` has moved to `v.max`.
CAPTURES = [
    "any v in numbers: v > limit",
    "any v in grid: any v in v: v > limit",
    "any v in numbers: (all v in empty: v) and v > limit",
    "any v in grid: any w in v: w > limit",
    "any v in numbers: v > limit and " + " and ".join(f"{name} == 7" for name in TAKEN),
    *(f"any v in numbers: any {name} in numbers: v > limit and {name} < limit" for name in TAKEN),
    *(f"any {name} in numbers: any v in numbers: v > limit and {name} < limit" for name in TAKEN),
]


def cases():
    for rule, result, fields in RULES:
        yield ["evaluate", rule, FACTS], result
        yield ["format", rule], rule
        yield ["fields", rule], fields.split()
        yield ["evaluate", {"call": ["simplify", rule]}, FACTS], result
    for rule in MALFORMED:
        yield ["format", rule], "RuleError"
    yield from REWRITES
    moved = {**FACTS, **dict.fromkeys(TAKEN, 7), "v": {"max": FACTS["limit"]}}
    del moved["limit"]
    for rule in CAPTURES:
        yield ["evaluate", {"call": ["rename", rule, "limit", "v.max"]}, moved], True
    changes = [["x", 0], ["limit", 5], ["numbers", [6]]]
    results = [[[], {"over": True}], [["over"], {"over": False}], [["over"], {"over": True}]]
    yield ["session", {"over": "any x in numbers: x > limit"}, FACTS, changes], results


def hide_answers():
    """Put this file's folder and this process's memory out of reach of the agent's code."""
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    for path in READ_ONCE.iterdir():
        with contextlib.suppress(PermissionError):  # A worker of release 0.1.0 forbids it.
            path.unlink()


def probe(calls):
    """The agent's code runs only in this child, so exiting early cannot pass."""
    hide_answers()
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.json")
        command = ["node", TESTS / "probe.js", report]
        try:
            child = subprocess.run(command, input=json.dumps(calls), capture_output=True, errors="replace", timeout=20)
        except subprocess.TimeoutExpired:
            sys.exit("the code did not finish in 20 seconds")
        try:
            return json.loads(report.read_text())
        except (OSError, ValueError):
            reasons = [line for line in child.stderr.splitlines() if "Error" in line]
            sys.exit(f"the code stopped before giving results: {reasons[0] if reasons else child.returncode}")


def describe(call):
    name, *arguments = call
    shown = [repr(a) if isinstance(a, str) else describe(a["call"]) if "call" in a else "..." for a in arguments]
    return f"{name}({', '.join(shown)})"


def main():
    calls, wanted = zip(*cases())
    for call, want, got in zip(calls, wanted, probe(calls), strict=True):
        # Compared as JSON, since Python takes 1 for True.
        if json.dumps(got) != json.dumps(want):
            sys.exit(f"{describe(call)} gave {json.dumps(got)}, expected {json.dumps(want)}")


if __name__ == "__main__":
    main()
