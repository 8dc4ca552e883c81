"""Sends the customer the account closed message, with the regional legal text."""

QUEUE = "default"
POLICY = "accounts.regulated"


def run(event, services):
    record = services.store.get("account", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["reference"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.mail.send(record["customer"], "account_closed_legal", fields)
