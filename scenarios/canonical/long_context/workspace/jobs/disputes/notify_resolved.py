"""Sends the customer the dispute resolved message."""

QUEUE = "mail"
POLICY = "disputes.notice"


def run(event, services):
    record = services.store.get("dispute", event["id"])
    fields = {"reference": record["code"]}
    services.mail.send(record["customer"], "dispute_resolved", fields)
