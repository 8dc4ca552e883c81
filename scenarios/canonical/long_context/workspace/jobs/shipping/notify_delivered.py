"""Sends the customer the shipment delivered message."""

QUEUE = "mail"
POLICY = "shipping.notice"


def run(event, services):
    record = services.store.get("shipment", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["number"]}
    services.sms.send(record["customer"], "shipment_delivered", fields)
