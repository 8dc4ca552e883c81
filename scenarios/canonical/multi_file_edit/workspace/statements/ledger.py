"""Arithmetic on entries."""

_SIGNS = {"charge": 1, "credit": -1, "quantity": 0}


def leaves(entries):
    for entry in entries:
        if "entries" in entry:
            yield from leaves(entry["entries"])
        else:
            yield entry


def balance(entries):
    return sum(_SIGNS[entry["kind"]] * entry["value"] for entry in leaves(entries))
