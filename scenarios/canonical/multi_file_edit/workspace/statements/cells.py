"""The value column of a statement."""

from .money import format_money as _amount


def _credit(cents):
    return f"({_amount(cents)})"


def _quantity(count):
    return f"x{count}"


_FORMATTERS = {"charge": _amount, "credit": _credit, "quantity": _quantity}
_rendered = {}


def render_cell(kind, value):
    # Long statements repeat the same few prices.
    key = (kind, value)
    if key not in _rendered:
        _rendered[key] = _FORMATTERS[kind](value)
    return _rendered[key]
