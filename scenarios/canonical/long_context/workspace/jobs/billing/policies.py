"""Retry policies owned by billing."""

POLICIES = {
    "billing.notice": {"parent": "messaging", "backoff": 60},
    "billing.regulated": {"parent": "billing.notice", "backoff": 240},
    "billing.records": {"parent": "bookkeeping", "timeout": 15},
}
