"""Sends the customer the return rejected message, with the regional legal text."""

QUEUE = "default"
POLICY = "returns.regulated"


def run(event, services):
    record = services.store.get("return", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["code"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.sms.send(record["customer"], "return_rejected_legal", fields)
