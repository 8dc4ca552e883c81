"""Adds the change to the refund audit trail."""

QUEUE = "default"
POLICY = "refunds.records"


def run(event, services):
    entry = {"subject": "refund", "id": event["id"], "change": event["name"]}
    services.audit.append(event["region"], entry)
