"""Sends the customer the order cancelled message."""

QUEUE = "mail"
POLICY = "orders.notice"


def run(event, services):
    record = services.store.get("order", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["number"]}
    services.sms.send(record["customer"], "order_cancelled", fields)
