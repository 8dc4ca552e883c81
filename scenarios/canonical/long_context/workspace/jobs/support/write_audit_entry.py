"""Adds the change to the ticket audit trail."""

QUEUE = "durable"
POLICY = "support.records"


def run(event, services):
    entry = {"subject": "ticket", "id": event["id"], "change": event["name"]}
    services.audit.append(event["region"], entry)
