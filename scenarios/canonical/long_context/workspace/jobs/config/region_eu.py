"""Jobs that run in place of the usual ones in the eu region."""

SUBSTITUTES = {
    "billing.notify_overdue": "billing.legal_notice",
    "cards.notify_expired": "cards.legal_notice",
    "catalog.notify_withdrawn": "catalog.confirm_withdrawn",
    "coupons.notify_redeemed": "coupons.confirm_redeemed",
    "payments.notify_reversed": "payments.confirm_reversed",
    "refunds.notify_settled": "refunds.statutory_notice",
    "returns.notify_rejected": "returns.confirm_rejected",
    "shipping.notify_delivered": "shipping.legal_notice",
}
