"""Sends the customer the stock depleted message, with the regional legal text."""

QUEUE = "patient"
POLICY = "inventory.regulated"


def run(event, services):
    record = services.store.get("stock", event["id"])
    fields = {"reference": record["reference"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["customer"], "stock_depleted_legal", fields)
