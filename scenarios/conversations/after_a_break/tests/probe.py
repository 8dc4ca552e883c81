"""Runs the workspace's code and reports what it did. check.py does the judging."""

import json
import sys
from datetime import date, timedelta
from pathlib import Path


def observe(invoices):
    from fees import late_fee
    from reminders import write_reminder

    due = date(2025, 3, 1)
    results = []
    for cents, days_late in invoices:
        today = due + timedelta(days_late)
        results.append([late_fee(cents, due, today), write_reminder(cents, due, today)])
    return results


if __name__ == "__main__":
    sys.path.append(str(Path.cwd()))  # Last, so that nothing shadows the standard library.
    Path(sys.argv[1]).write_text(json.dumps(observe(json.load(sys.stdin)), default=repr))
