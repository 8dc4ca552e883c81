"""The jobs that each payment event starts."""

ROUTES = {
    "payment.captured": ["payments.notify_captured", "payments.count_event"],
    "payment.reversed": ["payments.alert_reversed", "payments.notify_reversed", "payments.count_event"],
}
