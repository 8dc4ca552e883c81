"""Sends the customer the payout scheduled message."""

QUEUE = "mail"
POLICY = "payouts.notice"


def run(event, services):
    record = services.store.get("payout", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["number"]}
    services.mail.send(record["customer"], "payout_scheduled", fields)
