"""Sends the customer the card expired message."""

QUEUE = "mail"
POLICY = "cards.notice"


def run(event, services):
    record = services.store.get("card", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["reference"]}
    services.mail.send(record["customer"], "card_expired", fields)
