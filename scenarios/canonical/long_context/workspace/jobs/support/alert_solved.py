"""Sends the merchant the ticket solved message."""

QUEUE = "mail"
POLICY = "support.regulated"


def run(event, services):
    record = services.store.get("ticket", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["reference"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["merchant"], "ticket_solved_merchant", fields)
