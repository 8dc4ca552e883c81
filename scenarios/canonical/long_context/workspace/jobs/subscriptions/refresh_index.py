"""Keeps subscription search results current."""

QUEUE = "bulk"
POLICY = "subscriptions.records"


def run(event, services):
    record = services.store.get("subscription", event["id"])
    if record.get("hidden"):
        services.search.remove("subscriptions", event["id"])
    else:
        services.search.put("subscriptions", event["id"], record)
