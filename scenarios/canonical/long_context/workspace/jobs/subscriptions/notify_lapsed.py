"""Sends the customer the subscription lapsed message."""

QUEUE = "mail"
POLICY = "subscriptions.notice"


def run(event, services):
    record = services.store.get("subscription", event["id"])
    fields = {"reference": record["reference"]}
    services.sms.send(record["customer"], "subscription_lapsed", fields)
