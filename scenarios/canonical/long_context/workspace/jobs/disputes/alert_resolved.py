"""Sends the merchant the dispute resolved message."""

QUEUE = "mail"
POLICY = "disputes.regulated"


def run(event, services):
    record = services.store.get("dispute", event["id"])
    if not record.get("merchant"):
        return
    fields = {"reference": record["number"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.sms.send(record["merchant"], "dispute_resolved_merchant", fields)
