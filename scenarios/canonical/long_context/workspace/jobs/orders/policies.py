"""Retry policies owned by orders."""

POLICIES = {
    "orders.notice": {"parent": "messaging", "backoff": 30},
    "orders.regulated": {"parent": "orders.notice", "backoff": 120},
    "orders.records": {"parent": "bookkeeping", "timeout": 25},
}
