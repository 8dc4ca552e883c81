"""Sends the customer the return received message."""

QUEUE = "default"
POLICY = "returns.notice"


def run(event, services):
    record = services.store.get("return", event["id"])
    fields = {"reference": record["number"]}
    services.mail.send(record["customer"], "return_received", fields)
