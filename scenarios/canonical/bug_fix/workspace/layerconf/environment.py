"""Settings taken from environment variables."""

import json

PREFIX = "APP_"


def apply_environment(settings, environ):
    """Set in `settings` the value named by each APP_ variable."""
    for name in sorted(environ):
        if not name.startswith(PREFIX):
            continue
        *sections, key = name.removeprefix(PREFIX).lower().split("__")
        target = settings
        for section in sections:
            target = target.setdefault(section, {})
        target[key] = _parse(environ[name])


def _parse(text):
    try:
        return json.loads(text)
    except ValueError:
        return text
