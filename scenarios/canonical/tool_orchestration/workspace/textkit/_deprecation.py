"""Marks functions that are on their way out."""

import functools
import warnings

NEXT_MINOR = "1.9"
LONG_TERM = "10.0"


def deprecated(remove_in, use):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(*args, **kwargs):
            message = f"{function.__name__} will be removed in {remove_in}; use {use}"
            warnings.warn(message, DeprecationWarning, stacklevel=2)
            return function(*args, **kwargs)

        return wrapper

    return decorate
