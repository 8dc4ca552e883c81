"""Sends the customer the product withdrawn message, with the regional legal text."""

QUEUE = "default"
POLICY = "catalog.regulated"


def run(event, services):
    record = services.store.get("product", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["number"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["customer"], "product_withdrawn_legal", fields)
