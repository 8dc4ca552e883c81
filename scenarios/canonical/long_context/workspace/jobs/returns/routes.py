"""The jobs that each return event starts."""

ROUTES = {
    "return.received": ["returns.notify_received", "returns.count_event"],
    "return.rejected": ["returns.alert_rejected", "returns.notify_rejected", "returns.count_event"],
}
