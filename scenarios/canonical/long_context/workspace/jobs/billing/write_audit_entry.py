"""Adds the change to the invoice audit trail."""

QUEUE = "durable"
POLICY = "billing.records"


def run(event, services):
    entry = {"subject": "invoice", "id": event["id"], "change": event["name"]}
    services.audit.append(event["region"], entry)
