"""Sends the customer the payment reversed message."""

QUEUE = "mail"
POLICY = "payments.notice"


def run(event, services):
    record = services.store.get("payment", event["id"])
    fields = {"reference": record["code"]}
    services.sms.send(record["customer"], "payment_reversed", fields)
