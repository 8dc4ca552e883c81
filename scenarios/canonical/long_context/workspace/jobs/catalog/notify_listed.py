"""Sends the customer the product listed message."""

QUEUE = "default"
POLICY = "catalog.notice"


def run(event, services):
    record = services.store.get("product", event["id"])
    fields = {"reference": record["code"]}
    services.mail.send(record["customer"], "product_listed", fields)
