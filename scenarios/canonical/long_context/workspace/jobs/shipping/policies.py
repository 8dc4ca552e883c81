"""Retry policies owned by shipping."""

POLICIES = {
    "shipping.notice": {"parent": "messaging", "backoff": 30},
    "shipping.regulated": {"parent": "shipping.notice", "backoff": 120},
    "shipping.records": {"parent": "indexing", "timeout": 80},
}
