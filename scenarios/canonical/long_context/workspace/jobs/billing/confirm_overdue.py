"""Sends the customer the invoice overdue message, with the regional legal text."""

QUEUE = "default"
POLICY = "billing.regulated"


def run(event, services):
    record = services.store.get("invoice", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["code"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["customer"], "invoice_overdue_legal", fields)
