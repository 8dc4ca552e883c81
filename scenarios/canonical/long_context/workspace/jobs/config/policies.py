"""The retry policies that the areas build on. Times are in seconds."""

POLICIES = {
    "base": {"attempts": 3, "backoff": 10},
    "messaging": {"parent": "base", "backoff": 45},
    "bookkeeping": {"parent": "base", "attempts": 5, "timeout": 40},
    "indexing": {"parent": "base", "attempts": 2, "backoff": 5},
}
