"""The entry point."""

from .environment import apply_environment
from .merging import merge
from .presets import DEFAULTS, PROFILES


def load(profile=None, overrides=None, environ=None):
    """Return the settings for `profile`. An unknown profile is a KeyError."""
    settings = merge(DEFAULTS, PROFILES[profile] if profile else {})
    settings = merge(settings, overrides or {})
    apply_environment(settings, environ or {})
    return settings
