"""Adds the change to the dispute audit trail."""

QUEUE = "bulk"
POLICY = "disputes.records"


def run(event, services):
    entry = {"subject": "dispute", "id": event["id"], "change": event["name"]}
    services.audit.append(event["region"], entry)
