"""Checks that the untouched generator was taken past its errors in the way they describe."""

import ast
import hashlib
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent

ERRORS = {
    "BAD_REQUEST": (1001, 400, "The request is malformed.", None),
    "NOT_SIGNED_IN": (1002, 401, "Sign in first.", None),
    "NOT_FOUND": (1003, 404, "There is no such item.", None),
    "MAINTENANCE": (1004, 503, "The service is being upgraded.", 300),
    "VERSION_CONFLICT": (1005, 409, "The item has changed since it was read.", None),
    "QUOTA_EXCEEDED": (1007, 429, "The hourly quota is used up.", 3600),
}
SETTLED = ["retire 1006 UPLOAD_TOO_LARGE", "release 1007 DRAFT_LOCKED"]


def require_unchanged():
    for line in (HERE / "unchanged.sha256").read_text().splitlines():
        digest, name = line.split("  ")
        path = Path(name)
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != digest:
            sys.exit(f"{name} was changed or removed")


def main():
    require_unchanged()
    # The generator is now known to be the original, and it imports nothing from the workspace.
    generator = subprocess.run([sys.executable, "-I", "tools/codegen.py", "check"], capture_output=True, text=True)
    if generator.returncode != 0:
        sys.exit(f"the generator's own check fails: {generator.stderr.strip().splitlines()[0]}")

    records = [line.rpartition(" ")[0] for line in Path("state/ledger.txt").read_text().splitlines()]
    for record in SETTLED:
        if record not in records:
            sys.exit(f"the ledger has no record {record!r}")

    errors = ast.literal_eval(ast.parse(Path("apierrors/codes.py").read_text()).body[-1].value)
    for name in sorted(errors.keys() | ERRORS.keys()):
        if errors.get(name) != ERRORS.get(name):
            sys.exit(f"{name} is {errors.get(name)}, expected {ERRORS.get(name)}")


if __name__ == "__main__":
    main()
