"""Counts order events for the dashboards."""

QUEUE = "bulk"
POLICY = "orders.records"


def run(event, services):
    services.metrics.increment("orders.events", region=event["region"], name=event["name"])
