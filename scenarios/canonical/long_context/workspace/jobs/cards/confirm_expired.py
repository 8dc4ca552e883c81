"""Sends the customer the card expired message, with the regional legal text."""

QUEUE = "patient"
POLICY = "cards.regulated"


def run(event, services):
    record = services.store.get("card", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["reference"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["customer"], "card_expired_legal", fields)
