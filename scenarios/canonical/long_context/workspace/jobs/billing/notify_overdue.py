"""Sends the customer the invoice overdue message."""

QUEUE = "mail"
POLICY = "billing.notice"


def run(event, services):
    record = services.store.get("invoice", event["id"])
    fields = {"reference": record["reference"]}
    services.mail.send(record["customer"], "invoice_overdue", fields)
