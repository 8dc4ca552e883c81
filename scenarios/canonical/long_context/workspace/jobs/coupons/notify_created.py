"""Sends the customer the coupon created message."""

QUEUE = "mail"
POLICY = "coupons.notice"


def run(event, services):
    record = services.store.get("coupon", event["id"])
    if not record.get("customer"):
        return
    fields = {"reference": record["reference"]}
    services.mail.send(record["customer"], "coupon_created", fields)
