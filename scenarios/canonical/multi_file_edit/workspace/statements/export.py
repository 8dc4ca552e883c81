"""The file that goes to the bank."""

from .cells import render_cell
from .ledger import leaves


def export(account):
    return "\n".join(
        f"{account['id']}|{entry['label']}|{render_cell(entry['kind'], entry['value'])}"
        for entry in leaves(account["entries"])
        if entry["kind"] != "quantity"
    )
