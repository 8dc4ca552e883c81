"""Sends the customer the product withdrawn message."""

QUEUE = "mail"
POLICY = "catalog.notice"


def run(event, services):
    record = services.store.get("product", event["id"])
    fields = {"reference": record["number"]}
    services.mail.send(record["customer"], "product_withdrawn", fields)
