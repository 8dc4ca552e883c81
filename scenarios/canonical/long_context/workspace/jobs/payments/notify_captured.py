"""Sends the customer the payment captured message."""

QUEUE = "mail"
POLICY = "payments.notice"


def run(event, services):
    record = services.store.get("payment", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["code"]}
    services.mail.send(record["customer"], "payment_captured", fields)
