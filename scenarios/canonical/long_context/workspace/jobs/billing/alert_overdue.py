"""Sends the merchant the invoice overdue message."""

QUEUE = "mail"
POLICY = "billing.regulated"


def run(event, services):
    record = services.store.get("invoice", event["id"])
    if not record.get("merchant"):
        return
    fields = {"reference": record["reference"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["merchant"], "invoice_overdue_merchant", fields)
