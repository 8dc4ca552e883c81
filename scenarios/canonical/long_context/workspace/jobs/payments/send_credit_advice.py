"""Tells the customer that money is on its way back to them."""

QUEUE = "mail"
POLICY = "refunds.regulated"


def run(event, services):
    record = services.store.get(event["subject"], event["id"])
    fields = {"reference": record["reference"], "amount": record["amount"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["customer"], "credit_advice", fields)
