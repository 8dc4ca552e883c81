"""Counts return events for the dashboards."""

QUEUE = "bulk"
POLICY = "returns.records"


def run(event, services):
    services.metrics.increment("returns.events", region=event["region"], name=event["name"])
