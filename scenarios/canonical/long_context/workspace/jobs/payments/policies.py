"""Retry policies owned by payments."""

POLICIES = {
    "payments.notice": {"parent": "messaging", "attempts": 4},
    "payments.regulated": {"parent": "payments.notice", "backoff": 180},
    "payments.records": {"parent": "bookkeeping", "timeout": 15},
}
