"""Jobs that have been replaced. The old module may stay until its queued work has drained."""

SUCCESSORS = {
    "billing.legal_notice": "billing.confirm_overdue",
    "cards.legal_notice": "cards.confirm_expired",
    "refunds.statutory_notice": "payments.send_credit_advice",
    "shipping.legal_notice": "shipping.confirm_delivered",
}
