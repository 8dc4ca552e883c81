"""Sends the customer the account closed message."""

QUEUE = "mail"
POLICY = "accounts.notice"


def run(event, services):
    record = services.store.get("account", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["reference"]}
    services.sms.send(record["customer"], "account_closed", fields)
