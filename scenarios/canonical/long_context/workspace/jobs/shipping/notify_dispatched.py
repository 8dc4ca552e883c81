"""Sends the customer the shipment dispatched message."""

QUEUE = "default"
POLICY = "shipping.notice"


def run(event, services):
    record = services.store.get("shipment", event["id"])
    fields = {"reference": record["code"]}
    services.mail.send(record["customer"], "shipment_dispatched", fields)
