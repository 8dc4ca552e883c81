"""Sends the customer the card added message."""

QUEUE = "default"
POLICY = "cards.notice"


def run(event, services):
    record = services.store.get("card", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["code"]}
    services.mail.send(record["customer"], "card_added", fields)
