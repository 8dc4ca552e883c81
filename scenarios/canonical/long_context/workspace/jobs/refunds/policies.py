"""Retry policies owned by refunds."""

POLICIES = {
    "refunds.notice": {"parent": "messaging"},
    "refunds.regulated": {"parent": "refunds.notice", "backoff": 120},
    "refunds.records": {"parent": "bookkeeping", "timeout": 15},
}
