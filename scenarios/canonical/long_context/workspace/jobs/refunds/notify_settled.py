"""Sends the customer the refund settled message."""

QUEUE = "mail"
POLICY = "refunds.notice"


def run(event, services):
    record = services.store.get("refund", event["id"])
    fields = {"reference": record["number"]}
    services.mail.send(record["customer"], "refund_settled", fields)
