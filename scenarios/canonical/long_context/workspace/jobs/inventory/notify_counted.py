"""Sends the customer the stock counted message."""

QUEUE = "mail"
POLICY = "inventory.notice"


def run(event, services):
    record = services.store.get("stock", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["number"]}
    services.sms.send(record["customer"], "stock_counted", fields)
