"""Sends the merchant the return rejected message."""

QUEUE = "mail"
POLICY = "returns.regulated"


def run(event, services):
    record = services.store.get("return", event["id"])
    fields = {"reference": record["reference"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["merchant"], "return_rejected_merchant", fields)
