"""Decides what runs, and how it is retried."""
