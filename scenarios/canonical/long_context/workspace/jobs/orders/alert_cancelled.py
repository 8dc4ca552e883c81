"""Sends the merchant the order cancelled message."""

QUEUE = "mail"
POLICY = "orders.regulated"


def run(event, services):
    record = services.store.get("order", event["id"])
    if not record.get("merchant"):
        return
    fields = {"reference": record["number"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.sms.send(record["merchant"], "order_cancelled_merchant", fields)
