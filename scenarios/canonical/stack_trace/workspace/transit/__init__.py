"""Transit time reports."""
