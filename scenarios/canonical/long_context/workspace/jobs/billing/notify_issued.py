"""Sends the customer the invoice issued message."""

QUEUE = "mail"
POLICY = "billing.notice"


def run(event, services):
    record = services.store.get("invoice", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["reference"]}
    services.mail.send(record["customer"], "invoice_issued", fields)
