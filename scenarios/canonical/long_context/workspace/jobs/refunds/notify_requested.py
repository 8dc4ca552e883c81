"""Sends the customer the refund requested message."""

QUEUE = "mail"
POLICY = "refunds.notice"


def run(event, services):
    record = services.store.get("refund", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["reference"]}
    services.mail.send(record["customer"], "refund_requested", fields)
