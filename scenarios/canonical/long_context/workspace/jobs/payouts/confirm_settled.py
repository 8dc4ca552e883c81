"""Sends the customer the payout settled message, with the regional legal text."""

QUEUE = "patient"
POLICY = "payouts.regulated"


def run(event, services):
    record = services.store.get("payout", event["id"])
    fields = {"reference": record["reference"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.sms.send(record["customer"], "payout_settled_legal", fields)
