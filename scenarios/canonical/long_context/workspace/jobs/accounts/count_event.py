"""Counts account events for the dashboards."""

QUEUE = "durable"
POLICY = "accounts.records"


def run(event, services):
    services.metrics.increment("accounts.events", region=event["region"], name=event["name"])
