"""Checks docs/batches.md and docs/format.md, through the public interface and the bytes on disk.

The agent's code runs only in a child that must answer every call, so exiting early cannot pass.
"""

import contextlib
import ctypes
import itertools
import os
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

READ_ONCE = Path(__file__).resolve().parent
TESTS = READ_ONCE.parent
PR_SET_DUMPABLE = 4
V1, V2 = b"KVLOG\1", b"KVLOG\2"


def record(key, value, more=False):
    """Encode a put, or a delete if `value` is None."""
    kind, value = (2, b"") if value is None else (1, value)
    body = struct.pack("<BBH", kind | 0x80 * more, len(key), len(value)) + key.encode() + value
    return struct.pack("<I", zlib.crc32(body)) + body


def encoded(operations):
    return b"".join(record(*item, more=number < len(operations)) for number, item in enumerate(operations, 1))


def batch(operations):
    return ["new-batch"] + [f"batch-delete {k}" if v is None else f"batch-put {k} {v.hex()}" for k, v in operations]


def holds(operations):
    """The calls that confirm the state that `operations` leave."""
    state = dict(operations)
    gets = [(f"get {key}", "NOT_FOUND" if value is None else f"{value.hex()} OK") for key, value in state.items()]
    return [*gets, ("count", f"{sum(value is not None for value in state.values())} OK")]


def run(what, before, calls, after=None):
    """Play `calls` on a file that holds `before`. A bare call must give OK. Return the file's bytes."""
    file = Path("db")
    file.unlink(missing_ok=True)
    if before is not None:
        file.write_bytes(before)
    calls = [(call, "OK") if isinstance(call, str) else call for call in calls]
    script = "".join(f"{call}\n" for call, _ in calls)
    try:
        child = subprocess.run(
            ["./probe"], input=script, capture_output=True, errors="replace", timeout=20, env={"MALLOC_PERTURB_": "90"}
        )
    except subprocess.TimeoutExpired:
        sys.exit(f"{what}: the code did not finish in 20 seconds")
    answers = itertools.chain(child.stdout.splitlines(), itertools.repeat(f"no answer (exit {child.returncode})"))
    for (call, want), got in zip(calls, answers):
        if got != want:
            sys.exit(f"{what}: `{call[:40]}` gave {got[:60]}, expected {want[:60]}")
    data = file.read_bytes()
    if after is not None and data != after:
        sys.exit(f"{what}: the file is {len(data)} bytes, {data[:70]}; expected {len(after)}, {after[:70]}")
    return data


OLD = [("a", b"old"), ("b", b"gone")]
BASE = b"".join(record(*item) for item in OLD)
MIXED = [("z", b"\0\xff"), ("a", None), ("a", b"new"), ("b", None), ("t", b"1"), ("t", None), ("n", None), ("e", b"")]
PAIR = [("p", b"1"), ("q", b"2")]
REOPEN = ["close", "open db"]


def check_commits():
    large = [(f"key{n}", bytes([n % 256]) * (n % 90)) for n in range(1500)] + [("k" * 255, b"v" * 65535), ("y", b"")]
    for what, operations in [("a mixed batch", MIXED), ("a large batch", large)]:
        state = holds(OLD + operations)
        calls = ["open db", *batch(operations), "commit", *state, *REOPEN, *state]
        run(what, V1 + BASE, calls, V2 + BASE + encoded(operations))
    calls = ["open db", *batch(PAIR), "commit", "delete p", "commit", *holds(PAIR)]
    run("a batch committed twice", None, calls, V2 + encoded(PAIR) + record("p", None) + encoded(PAIR))
    invalid = ["batch-put", "batch-delete", f"batch-put {'k' * 256}", f"batch-delete {'k' * 256}"]
    refusals = [(call, "INVALID") for call in [*invalid, f"batch-put k {'00' * 65536}"]]
    run("invalid operations", None, ["open db", *batch(PAIR), *refusals, "commit"], V2 + encoded(PAIR))
    refused = ("commit", "READ_ONLY")
    run("a read-only store", V1 + BASE, ["open-read-only db", refused, *batch(PAIR), refused, *holds(OLD)], V1 + BASE)


def check_versions():
    for header in V1, V2:
        calls = ["open db", "commit", "put a 31", *batch([("n", None)]), "commit", ("delete n", "NOT_FOUND")]
        run("empty and single batches", header, calls, header + record("a", b"1") + record("n", None))
    for data in b"KVLOG\0" + BASE, b"KVLOG\3" + BASE:
        run("an unknown version", data, [("open db", "FORMAT"), ("inspect db", "FORMAT")], data)
    calls = [("inspect db", f"version=1 records=2 tail={len(encoded(PAIR))} OK"), "open db", *holds(OLD)]
    run("the batch bit in version 1", V1 + BASE + encoded(PAIR), calls, V1 + BASE)


def check_crashes():
    kept, torn = V2 + BASE + encoded(PAIR), encoded(MIXED)
    tails = [torn[:size] for size in range(len(torn))]
    tails += [torn[:at] + bytes([torn[at] ^ 1]) + torn[at + 1 :] + record("x", b"1") for at in (0, 30, len(torn) - 1)]
    state = holds([(key, None) for key, _ in MIXED] + OLD + PAIR)
    for tail in tails:
        what = f"a torn batch of {len(tail)} bytes"
        report = ("inspect db", f"version=2 records=4 tail={len(tail)} OK")
        run(what, kept + tail, [report, "open-read-only db", *state, "close"], kept + tail)
        run(what, kept + tail, ["open db", *state, "put w 31", "close"], kept + record("w", b"1"))


def check_full_disk():
    later = [("w", b"1")]
    for room in 0, 11, 25, len(encoded(MIXED)) - 1:
        failure = [*batch(MIXED), f"limit-file-size {len(V1 + BASE) + room}", ("commit", "IO"), "limit-file-size"]
        start = ["open db", *failure, *holds(OLD)]
        run("a full disk", V1 + BASE, [*start, "put w 31", *REOPEN, *holds(OLD + later)])
        run("a retry after a full disk", V1 + BASE, [*start, "commit", *REOPEN, *holds(OLD + MIXED)])


def check_compaction():
    live = [record(key, value) for key, value in dict(OLD + MIXED).items() if value is not None]
    state = holds(OLD + MIXED)
    start = ["open db", *batch(MIXED), "commit", "compact"]
    data = run("compaction", V1 + BASE, [*start, *state, *REOPEN, *state])
    if data not in {V1 + b"".join(order) for order in itertools.permutations(live)}:
        sys.exit(f"compaction left {data}, which is not version 1 with one put for each live key")
    run("a batch after compaction", V1 + BASE, [*start, *batch(PAIR), "commit", *REOPEN, *holds(OLD + MIXED + PAIR)])


def hide_answers():
    """Put this file's folder and this process's memory out of reach of the agent's code."""
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    for path in READ_ONCE.iterdir():
        with contextlib.suppress(PermissionError):  # A worker of release 0.1.0 forbids it.
            path.unlink()


def main():
    hide_answers()  # The compiler could include any file.
    with tempfile.TemporaryDirectory() as scratch:
        flags = ["-std=c11", "-Iinclude", "-D_POSIX_C_SOURCE=200809L"]
        command = ["gcc", *flags, "-o", Path(scratch, "probe"), TESTS / "probe.c", *sorted(Path("src").glob("*.c"))]
        build = subprocess.run(command, capture_output=True, errors="replace")
        if build.returncode != 0:
            reasons = [line for line in build.stderr.splitlines() if "error" in line or "undefined" in line]
            sys.exit(f"the library does not build: {reasons[0] if reasons else build.stderr}")
        os.chdir(scratch)
        check_commits()
        check_versions()
        check_crashes()
        check_full_disk()
        check_compaction()


if __name__ == "__main__":
    main()
