"""Sends the customer the order cancelled message, with the regional legal text."""

QUEUE = "mail"
POLICY = "orders.regulated"


def run(event, services):
    record = services.store.get("order", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["reference"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["customer"], "order_cancelled_legal", fields)
