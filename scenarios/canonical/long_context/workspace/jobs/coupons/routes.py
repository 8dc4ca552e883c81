"""The jobs that each coupon event starts."""

ROUTES = {
    "coupon.created": ["coupons.notify_created", "coupons.write_audit_entry"],
    "coupon.redeemed": ["coupons.notify_redeemed", "coupons.write_audit_entry"],
}
