"""Small functions for tidying text."""

__version__ = "1.8.0"
