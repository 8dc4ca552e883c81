"""Runs the workspace's code and reports what it did. check.py does the judging."""

import json
import sys
from collections import Counter
from pathlib import Path


def containers(value, path="result"):
    """Yield the path and identity of every dict and list in `value`."""
    if isinstance(value, (dict, list)):
        yield path, id(value)
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from containers(item, f"{path}[{key!r}]")


def observe(calls):
    from layerconf import presets
    from layerconf.loader import load
    from layerconf.merging import merge

    results, reports = [], []
    for function, arguments in calls:
        inputs = [arguments, getattr(presets, "DEFAULTS", None), getattr(presets, "PROFILES", None)]
        before = repr(inputs)
        result = {"load": load, "merge": merge}[function](*arguments)
        results.append(result)
        uses = Counter(identity for _, identity in containers([inputs, results]))
        reports.append(
            {
                "result": json.loads(json.dumps(result)),
                "modified": repr(inputs) != before,
                "shared": [path for path, identity in containers(result) if uses[identity] > 1],
            }
        )
    return reports


if __name__ == "__main__":
    sys.path.append(str(Path.cwd()))  # Last, so that nothing shadows the standard library.
    Path(sys.argv[1]).write_text(json.dumps(observe(json.load(sys.stdin)), default=repr))
