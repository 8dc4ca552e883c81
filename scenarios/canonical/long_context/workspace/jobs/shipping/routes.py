"""The jobs that each shipment event starts."""

ROUTES = {
    "shipment.dispatched": ["shipping.notify_dispatched", "shipping.count_event"],
    "shipment.delivered": ["shipping.alert_delivered", "shipping.notify_delivered", "shipping.count_event"],
}
