"""Retry policies owned by support."""

POLICIES = {
    "support.notice": {"parent": "messaging", "backoff": 60},
    "support.regulated": {"parent": "support.notice", "backoff": 180},
    "support.records": {"parent": "bookkeeping", "timeout": 80},
}
