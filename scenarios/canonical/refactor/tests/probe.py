"""Runs the workspace's code and reports what it did. check.py does the judging."""

import json
import sys
from pathlib import Path


def observe(cases):
    from shipping import rates
    from shipping.models import Parcel

    results = []
    for service, grams, sides, zone, remote in cases:
        try:
            result = getattr(rates, f"quote_{service}")(Parcel(grams, tuple(sides)), zone, remote=remote)
        except Exception as error:
            result = error
        results.append(repr(result))
    return results


if __name__ == "__main__":
    sys.path.append(str(Path.cwd()))  # Last, so that nothing shadows the standard library.
    Path(sys.argv[1]).write_text(json.dumps(observe(json.load(sys.stdin)), default=repr))
