"""Counts shipment events for the dashboards."""

QUEUE = "default"
POLICY = "shipping.records"


def run(event, services):
    services.metrics.increment("shipping.events", region=event["region"], name=event["name"])
