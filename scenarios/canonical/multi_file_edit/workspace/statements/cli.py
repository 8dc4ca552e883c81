"""The command line."""

import argparse
import json

from .export import export
from .render import render_reminder, render_statement


def main(argv=None):
    parser = argparse.ArgumentParser(prog="statements")
    parser.add_argument("document", choices=["statement", "reminder", "export"])
    parser.add_argument("account", help="the account, as a JSON file")
    parser.add_argument("--attach", action="store_true", help="add the statement to a reminder")
    args = parser.parse_args(argv)

    with open(args.account, encoding="utf-8") as file:
        account = json.load(file)
    if args.document == "statement":
        print(render_statement(account))
    elif args.document == "reminder":
        print(render_reminder(account, args.attach))
    else:
        print(export(account))


if __name__ == "__main__":
    main()
