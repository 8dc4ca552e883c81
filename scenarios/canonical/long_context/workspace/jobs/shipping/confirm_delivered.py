"""Sends the customer the shipment delivered message, with the regional legal text."""

QUEUE = "default"
POLICY = "shipping.regulated"


def run(event, services):
    record = services.store.get("shipment", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["code"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.sms.send(record["customer"], "shipment_delivered_legal", fields)
