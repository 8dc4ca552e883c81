"""Runs the workspace's code and reports what it did. check.py does the judging."""

import json
import sys
from pathlib import Path


def observe(calls):
    import timespan

    results = []
    for function, argument in calls:
        try:
            results.append(getattr(timespan, function)(argument))
        except ValueError:
            results.append("ValueError")
    return results


if __name__ == "__main__":
    sys.path.append(str(Path.cwd()))  # Last, so that nothing shadows the standard library.
    Path(sys.argv[1]).write_text(json.dumps(observe(json.load(sys.stdin)), default=repr))
