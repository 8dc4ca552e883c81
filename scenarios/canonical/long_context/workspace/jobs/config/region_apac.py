"""Jobs that run in place of the usual ones in the apac region."""

SUBSTITUTES = {
    "accounts.notify_closed": "accounts.confirm_closed",
    "disputes.notify_resolved": "disputes.confirm_resolved",
    "orders.notify_cancelled": "orders.confirm_cancelled",
    "payouts.notify_settled": "payouts.confirm_settled",
    "refunds.notify_settled": "refunds.confirm_settled",
    "support.notify_solved": "support.confirm_solved",
}
