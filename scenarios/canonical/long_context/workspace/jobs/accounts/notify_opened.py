"""Sends the customer the account opened message."""

QUEUE = "mail"
POLICY = "accounts.notice"


def run(event, services):
    record = services.store.get("account", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["code"]}
    services.sms.send(record["customer"], "account_opened", fields)
