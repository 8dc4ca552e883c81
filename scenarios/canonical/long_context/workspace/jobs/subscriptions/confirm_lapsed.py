"""Sends the customer the subscription lapsed message, with the regional legal text."""

QUEUE = "patient"
POLICY = "subscriptions.regulated"


def run(event, services):
    record = services.store.get("subscription", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["code"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["customer"], "subscription_lapsed_legal", fields)
