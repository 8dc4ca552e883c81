"""Retry policies owned by returns."""

POLICIES = {
    "returns.notice": {"parent": "messaging", "backoff": 30},
    "returns.regulated": {"parent": "returns.notice", "backoff": 240},
    "returns.records": {"parent": "bookkeeping", "timeout": 50},
}
