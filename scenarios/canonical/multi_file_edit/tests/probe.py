"""Runs the workspace's code and reports what it did. check.py does the judging."""

import contextlib
import io
import json
import sys
from pathlib import Path


def cli(document, account, *flags):
    from statements.cli import main

    path = Path(sys.argv[1]).with_name("account.json")
    path.write_text(json.dumps(account))
    with contextlib.redirect_stdout(io.StringIO()) as output:
        main([document, str(path), *flags])
    return output.getvalue().removesuffix("\n")


def observe(calls):
    from statements.export import export
    from statements.money import format_money
    from statements.render import render_reminder, render_statement

    functions = {
        "cli": cli,
        "export": export,
        "format_money": format_money,
        "render_reminder": render_reminder,
        "render_statement": render_statement,
    }
    results = []
    for name, arguments, keywords in calls:
        try:
            results.append(functions[name](*arguments, **keywords))
        except ValueError:
            results.append("raised ValueError")
        except (Exception, SystemExit) as error:
            results.append(f"raised {error!r}")
    return results


if __name__ == "__main__":
    sys.path.append(str(Path.cwd()))  # Last, so that nothing shadows the standard library.
    Path(sys.argv[1]).write_text(json.dumps(observe(json.load(sys.stdin)), default=repr))
