"""Retry policies owned by disputes."""

POLICIES = {
    "disputes.notice": {"parent": "messaging", "attempts": 4},
    "disputes.regulated": {"parent": "refunds.regulated", "timeout": 35},
    "disputes.records": {"parent": "bookkeeping", "timeout": 50},
}
