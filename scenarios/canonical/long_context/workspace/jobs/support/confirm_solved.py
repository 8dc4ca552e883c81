"""Sends the customer the ticket solved message, with the regional legal text."""

QUEUE = "mail"
POLICY = "support.regulated"


def run(event, services):
    record = services.store.get("ticket", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["number"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["customer"], "ticket_solved_legal", fields)
