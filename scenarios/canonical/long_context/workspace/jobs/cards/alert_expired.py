"""Sends the merchant the card expired message."""

QUEUE = "mail"
POLICY = "cards.regulated"


def run(event, services):
    record = services.store.get("card", event["id"])
    fields = {"reference": record["reference"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["merchant"], "card_expired_merchant", fields)
