"""Sends the customer the coupon redeemed message, with the regional legal text."""

QUEUE = "default"
POLICY = "coupons.regulated"


def run(event, services):
    record = services.store.get("coupon", event["id"])
    if record.get("muted"):
        return
    fields = {"reference": record["code"]}
    fields["footer"] = services.store.get("legal_text", event["region"])
    services.sms.send(record["customer"], "coupon_redeemed_legal", fields)
