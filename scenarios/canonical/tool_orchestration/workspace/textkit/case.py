"""Letter case and word separators."""

import re

from ._deprecation import LONG_TERM, NEXT_MINOR, deprecated


def _words(text):
    return re.findall(r"[a-z0-9]+", text.lower())


def snake_case(text):
    return "_".join(_words(text))


def kebab_case(text):
    return "-".join(_words(text))


@deprecated(remove_in=NEXT_MINOR, use="kebab_case")
def slug(text):
    return kebab_case(text)


@deprecated(remove_in=LONG_TERM, use="snake_case")
def identifier(text):
    return snake_case(text)
