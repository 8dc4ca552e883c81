"""Retry policies owned by catalog."""

POLICIES = {
    "catalog.notice": {"parent": "messaging"},
    "catalog.regulated": {"parent": "catalog.notice", "backoff": 180},
    "catalog.records": {"parent": "indexing", "timeout": 80},
}
