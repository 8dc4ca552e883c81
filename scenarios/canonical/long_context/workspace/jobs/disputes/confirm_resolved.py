"""Sends the customer the dispute resolved message, with the regional legal text."""

QUEUE = "patient"
POLICY = "disputes.regulated"


def run(event, services):
    record = services.store.get("dispute", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["reference"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["customer"], "dispute_resolved_legal", fields)
