"""Combines one layer of settings with those below it."""


def merge(base, layer):
    """Return `base` with `layer` applied."""
    result = dict(base)
    for key, value in layer.items():
        if key.startswith("+"):
            result.setdefault(key[1:], []).extend(value)
        elif value is None:
            result.pop(key, None)
        elif isinstance(value, dict):
            below = result.get(key)
            result[key] = merge(below if isinstance(below, dict) else {}, value)
        else:
            result[key] = value
    return result
