"""Sends the customer the dispute opened message."""

QUEUE = "default"
POLICY = "disputes.notice"


def run(event, services):
    record = services.store.get("dispute", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["reference"]}
    services.mail.send(record["customer"], "dispute_opened", fields)
