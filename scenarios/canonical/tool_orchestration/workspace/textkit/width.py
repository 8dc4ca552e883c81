"""Fitting text to a width."""

from ._deprecation import deprecated


@deprecated(remove_in="2.0", use="truncate")
def shorten(width, text):
    return truncate(text, width, marker="~")


def truncate(text, width, marker="..."):
    return text if len(text) <= width else text[: width - len(marker)] + marker


def pad(text, width):
    return text.ljust(width)
