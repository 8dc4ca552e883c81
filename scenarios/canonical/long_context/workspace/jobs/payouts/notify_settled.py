"""Sends the customer the payout settled message."""

QUEUE = "mail"
POLICY = "payouts.notice"


def run(event, services):
    record = services.store.get("payout", event["id"])
    fields = {"reference": record["code"]}
    services.mail.send(record["customer"], "payout_settled", fields)
