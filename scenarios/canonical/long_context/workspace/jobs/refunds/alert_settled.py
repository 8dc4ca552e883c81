"""Sends the merchant the refund settled message."""

QUEUE = "mail"
POLICY = "refunds.regulated"


def run(event, services):
    record = services.store.get("refund", event["id"])
    if not record.get("merchant"):
        return
    fields = {"reference": record["code"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["merchant"], "refund_settled_merchant", fields)
