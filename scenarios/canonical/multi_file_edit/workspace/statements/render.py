"""The documents that customers receive."""

from .cells import render_cell
from .ledger import balance
from .money import format_money
from .notes import expand

REMINDER = "Account {id} is overdue. Please pay {due|money}."


def _rows(entries, depth=0):
    for entry in entries:
        label = "  " * depth + entry["label"]
        if "entries" in entry:
            yield label
            yield from _rows(entry["entries"], depth + 1)
        else:
            yield f"{label}: {render_cell(entry['kind'], entry['value'])}"


def render_statement(account):
    lines = [f"Statement for account {account['id']}", *_rows(account["entries"])]
    lines.append(f"Balance: {format_money(balance(account['entries']))}")
    lines += [expand(note, account["values"]) for note in account.get("notes", [])]
    return "\n".join(lines)


def render_reminder(account, attach_statement=False):
    text = expand(REMINDER, {"id": account["id"], "due": balance(account["entries"])})
    if attach_statement:
        text += "\n\n" + render_statement(account)
    return text
