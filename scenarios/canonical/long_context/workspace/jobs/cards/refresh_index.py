"""Keeps card search results current."""

QUEUE = "bulk"
POLICY = "cards.records"


def run(event, services):
    record = services.store.get("card", event["id"])
    if record.get("hidden"):
        services.search.remove("cards", event["id"])
    else:
        services.search.put("cards", event["id"], record)
