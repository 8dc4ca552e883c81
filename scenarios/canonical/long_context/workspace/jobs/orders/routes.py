"""The jobs that each order event starts."""

ROUTES = {
    "order.placed": ["orders.notify_placed", "orders.count_event"],
    "order.cancelled": ["orders.alert_cancelled", "orders.notify_cancelled", "orders.count_event"],
}
