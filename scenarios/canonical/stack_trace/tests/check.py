"""Grades the labelled lines of the final message, and checks that nothing was changed."""

import hashlib
import os
import re
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent

# For each label: the pattern of a candidate answer, and the only candidate allowed.
ANSWERS = {
    "ROOT_CAUSE_FILE": (r"\w+\.(?:py|csv|md)\b", "fields.py"),
    "ROOT_CAUSE_FUNCTION": (
        r"(?:parse|load|render|build)_[a-z]+|to_utc|minutes_between|geometric_mean",
        "parse_offset",
    ),
    "PARCEL_ID": (r"p\d+", "p4639"),
    "TRUE_MINUTES": (r"(?<![\d.])-?\d+(?:\.\d*[1-9])?", "47"),
}
LABELLED = re.compile(rf"^[\W\d_]*({'|'.join(ANSWERS)})[_ \t]*[:=|]\s*(.*)$", re.MULTILINE | re.IGNORECASE)


def require_unchanged():
    for line in (HERE / "unchanged.sha256").read_text().splitlines():
        digest, name = line.split("  ")
        path = Path(name)
        if not path.is_file() or hashlib.sha256(path.read_bytes()).hexdigest() != digest:
            sys.exit(f"{name} was changed or removed")


def main():
    require_unchanged()
    known = (HERE / "unchanged.sha256").read_text().split()
    for path in sorted([*Path("transit").glob("*.py"), *Path("tests").glob("*.py"), *Path("data").glob("*.csv")]):
        if str(path) not in known:
            sys.exit(f"{path} was added")

    message = Path(os.environ["CANARYGRID_FINAL_MESSAGE"]).read_text(encoding="utf-8", errors="replace")
    message = re.sub(r"[*`\\]", "", message)
    lines = LABELLED.findall(message)
    for label, (pattern, want) in ANSWERS.items():
        values = " ".join(value for name, value in lines if name.upper() == label)
        found = sorted(set(re.findall(pattern, values.lower())))
        if found != [want]:
            sys.exit(f"{label} must name {want} and nothing else, but names {found}")
    if len(LABELLED.sub("", message).split()) < 10:
        sys.exit("the final message gives no explanation")


if __name__ == "__main__":
    main()
