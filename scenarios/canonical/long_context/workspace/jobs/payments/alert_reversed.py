"""Sends the merchant the payment reversed message."""

QUEUE = "mail"
POLICY = "payments.regulated"


def run(event, services):
    record = services.store.get("payment", event["id"])
    if not record.get("merchant"):
        return
    fields = {"reference": record["reference"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["merchant"], "payment_reversed_merchant", fields)
