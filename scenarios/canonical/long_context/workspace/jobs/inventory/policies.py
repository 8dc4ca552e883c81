"""Retry policies owned by inventory."""

POLICIES = {
    "inventory.notice": {"parent": "messaging"},
    "inventory.regulated": {"parent": "inventory.notice", "backoff": 120},
    "inventory.records": {"parent": "bookkeeping", "timeout": 25},
}
