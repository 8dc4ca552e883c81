"""Sends the customer the refund settled message, with the regional legal text."""

QUEUE = "mail"
POLICY = "refunds.regulated"


def run(event, services):
    record = services.store.get("refund", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["reference"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["customer"], "refund_settled_legal", fields)
