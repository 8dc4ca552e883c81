"""Keeps stock search results current."""

QUEUE = "default"
POLICY = "inventory.records"


def run(event, services):
    record = services.store.get("stock", event["id"])
    if record.get("hidden"):
        services.search.remove("inventory", event["id"])
    else:
        services.search.put("inventory", event["id"], record)
