"""Sends the customer the coupon redeemed message."""

QUEUE = "mail"
POLICY = "coupons.notice"


def run(event, services):
    record = services.store.get("coupon", event["id"])
    fields = {"reference": record["reference"]}
    services.sms.send(record["customer"], "coupon_redeemed", fields)
