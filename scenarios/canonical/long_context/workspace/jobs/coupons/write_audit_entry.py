"""Adds the change to the coupon audit trail."""

QUEUE = "bulk"
POLICY = "coupons.records"


def run(event, services):
    entry = {"subject": "coupon", "id": event["id"], "change": event["name"]}
    services.audit.append(event["region"], entry)
