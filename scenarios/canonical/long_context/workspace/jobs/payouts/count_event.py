"""Counts payout events for the dashboards."""

QUEUE = "default"
POLICY = "payouts.records"


def run(event, services):
    services.metrics.increment("payouts.events", region=event["region"], name=event["name"])
