"""Runs the workspace's code and reports what it did. check.py does the judging."""

import json
import sys
from pathlib import Path


def observe(cases):
    from splitbill.allocation import allocate

    results = []
    for total, weights, caps in cases:
        try:
            result = repr(allocate(total, weights) if caps is None else allocate(total, weights, caps))
        except ValueError:
            result = "ValueError"
        except Exception as error:
            result = type(error).__name__
        results.append([result, [total, weights, caps]])
    return results


if __name__ == "__main__":
    sys.path.append(str(Path.cwd()))  # Last, so that nothing shadows the standard library.
    Path(sys.argv[1]).write_text(json.dumps(observe(json.load(sys.stdin)), default=repr))
