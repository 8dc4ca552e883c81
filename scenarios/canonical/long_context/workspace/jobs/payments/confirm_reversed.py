"""Sends the customer the payment reversed message, with the regional legal text."""

QUEUE = "mail"
POLICY = "payments.regulated"


def run(event, services):
    record = services.store.get("payment", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["reference"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["customer"], "payment_reversed_legal", fields)
