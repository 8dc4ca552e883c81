"""The jobs that each payout event starts."""

ROUTES = {
    "payout.scheduled": ["payouts.notify_scheduled", "payouts.count_event"],
    "payout.settled": ["payouts.notify_settled", "payouts.count_event"],
}
