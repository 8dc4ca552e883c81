"""Counts payment events for the dashboards."""

QUEUE = "default"
POLICY = "payments.records"


def run(event, services):
    services.metrics.increment("payments.events", region=event["region"], name=event["name"])
