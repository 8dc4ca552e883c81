"""Reads the time spans in our configuration files."""

import re

UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}


def parse(text):
    """Return the number of seconds in a time span such as "90m"."""
    match = re.fullmatch(r"([0-9]+)([dhms])", text)
    if not match:
        raise ValueError(f"not a time span: {text!r}")
    return int(match[1]) * UNITS[match[2]]
