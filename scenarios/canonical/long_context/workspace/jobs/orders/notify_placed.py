"""Sends the customer the order placed message."""

QUEUE = "mail"
POLICY = "orders.notice"


def run(event, services):
    record = services.store.get("order", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["number"]}
    services.sms.send(record["customer"], "order_placed", fields)
