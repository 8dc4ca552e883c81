"""Sends the merchant the shipment delivered message."""

QUEUE = "mail"
POLICY = "shipping.regulated"


def run(event, services):
    record = services.store.get("shipment", event["id"])
    if not record.get("merchant"):
        return
    fields = {"reference": record["reference"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["merchant"], "shipment_delivered_merchant", fields)
