"""Retry policies owned by coupons."""

POLICIES = {
    "coupons.notice": {"parent": "messaging"},
    "coupons.regulated": {"parent": "coupons.notice", "backoff": 240},
    "coupons.records": {"parent": "bookkeeping", "timeout": 15},
}
