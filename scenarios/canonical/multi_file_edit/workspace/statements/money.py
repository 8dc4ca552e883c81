"""Formats for numbers."""


def format_money(cents):
    """Return 123456 as 1,234.56."""
    whole, fraction = divmod(abs(cents), 100)
    sign = "-" if cents < 0 else ""
    return f"{sign}{whole:,}.{fraction:02}"


def format_percent(percent):
    return f"{percent}%"
