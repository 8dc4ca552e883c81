"""White space."""

from ._deprecation import deprecated


def collapse(text):
    return " ".join(text.split())


@deprecated(remove_in="2.1", use="collapse")
def one_line(text):
    return collapse(text)
