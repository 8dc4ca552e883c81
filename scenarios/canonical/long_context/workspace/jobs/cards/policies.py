"""Retry policies owned by cards."""

POLICIES = {
    "cards.notice": {"parent": "messaging", "backoff": 60},
    "cards.regulated": {"parent": "cards.notice", "backoff": 180},
    "cards.records": {"parent": "indexing", "timeout": 15},
}
