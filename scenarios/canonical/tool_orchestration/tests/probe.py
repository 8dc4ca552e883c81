"""Runs the workspace's code and reports what it did. check.py does the judging."""

import json
import sys
from importlib import import_module
from pathlib import Path


def call(module, name, arguments):
    function = getattr(import_module(f"textkit.{module}"), name, None)
    try:
        return function(*arguments) if function else "missing"
    except Exception as error:
        return f"raised {error!r}"


def observe(calls):
    return {"version": import_module("textkit").__version__, "results": [call(*entry) for entry in calls]}


if __name__ == "__main__":
    sys.path.append(str(Path.cwd()))  # Last, so that nothing shadows the standard library.
    Path(sys.argv[1]).write_text(json.dumps(observe(json.load(sys.stdin)), default=repr))
