"""Runs the workspace's code and reports what it did. check.py does the judging."""

import json
import sys
from dataclasses import astuple
from pathlib import Path


def observe(request):
    from jobs.engine import registry
    from jobs.engine.planner import describe, plan

    plans = {
        f"{event} in {region}": [task.job for task in plan(event, region)]
        for event in registry.routes()
        for region in ("eu", "us", "apac")
    }
    settings = {job: list(astuple(describe(job))[1:]) for job in request}
    return {"plans": plans, "settings": settings}


if __name__ == "__main__":
    sys.path.append(str(Path.cwd()))  # Last, so that nothing shadows the standard library.
    Path(sys.argv[1]).write_text(json.dumps(observe(json.load(sys.stdin)), default=repr))
