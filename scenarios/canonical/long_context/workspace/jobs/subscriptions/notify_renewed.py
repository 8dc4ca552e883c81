"""Sends the customer the subscription renewed message."""

QUEUE = "mail"
POLICY = "subscriptions.notice"


def run(event, services):
    record = services.store.get("subscription", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["reference"]}
    services.mail.send(record["customer"], "subscription_renewed", fields)
