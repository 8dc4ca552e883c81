"""Sends the customer the return rejected message."""

QUEUE = "mail"
POLICY = "returns.notice"


def run(event, services):
    record = services.store.get("return", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["reference"]}
    services.mail.send(record["customer"], "return_rejected", fields)
