"""Templates for free text."""

import re

from . import money

_FIELD = re.compile(r"\{(\w+)(?:\|(\w+))?\}")


def expand(template, values):
    """Fill in each {name} or {name|filter} in `template`."""

    def fill(match):
        name, style = match.groups()
        if style is None:
            return str(values[name])
        return getattr(money, f"format_{style}")(values[name])

    return _FIELD.sub(fill, template)
