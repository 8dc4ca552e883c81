#!/usr/bin/env python3
"""Records the package's version, public functions and source digests in release.lock."""

import argparse
import ast
import hashlib
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LOCK = ROOT / "release.lock"


def render():
    lines = []
    for path in sorted((ROOT / "textkit").rglob("*.py")):
        source = path.read_bytes()
        lines.append(f"file {path.relative_to(ROOT)} {hashlib.sha256(source).hexdigest()[:16]}")
        for node in ast.parse(source).body:
            match node:
                case ast.FunctionDef(name) if not name.startswith("_"):
                    lines.append(f"  function {name}({ast.unparse(node.args)})")
                case ast.Assign([ast.Name("__version__")], ast.Constant(version)):
                    lines.append(f"  version {version}")
    return "\n".join([*lines, ""])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if the lock is stale")
    if not parser.parse_args().check:
        LOCK.write_text(render())
        print(f"wrote {LOCK.name}")
    elif not LOCK.exists() or LOCK.read_text() != render():
        sys.exit(f"{LOCK.name} is stale")


if __name__ == "__main__":
    main()
