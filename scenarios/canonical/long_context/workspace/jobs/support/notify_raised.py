"""Sends the customer the ticket raised message."""

QUEUE = "mail"
POLICY = "support.notice"


def run(event, services):
    record = services.store.get("ticket", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["reference"]}
    services.mail.send(record["customer"], "ticket_raised", fields)
