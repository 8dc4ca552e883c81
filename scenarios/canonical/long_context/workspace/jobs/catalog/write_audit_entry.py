"""Adds the change to the product audit trail."""

QUEUE = "bulk"
POLICY = "catalog.records"


def run(event, services):
    entry = {"subject": "product", "id": event["id"], "change": event["name"]}
    services.audit.append(event["region"], entry)
