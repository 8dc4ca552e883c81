"""Retry policies owned by subscriptions."""

POLICIES = {
    "subscriptions.notice": {"parent": "messaging"},
    "subscriptions.regulated": {"parent": "subscriptions.notice", "backoff": 180},
    "subscriptions.records": {"parent": "indexing", "timeout": 50},
}
