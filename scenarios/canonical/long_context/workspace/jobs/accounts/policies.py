"""Retry policies owned by accounts."""

POLICIES = {
    "accounts.notice": {"parent": "messaging", "backoff": 60},
    "accounts.regulated": {"parent": "accounts.notice", "backoff": 180},
    "accounts.records": {"parent": "indexing", "timeout": 25},
}
