"""Retry policies owned by payouts."""

POLICIES = {
    "payouts.notice": {"parent": "messaging"},
    "payouts.regulated": {"parent": "payouts.notice", "backoff": 180},
    "payouts.records": {"parent": "indexing", "timeout": 25},
}
