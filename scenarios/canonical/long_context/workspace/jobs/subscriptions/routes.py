"""The jobs that each subscription event starts."""

ROUTES = {
    "subscription.renewed": ["subscriptions.notify_renewed", "subscriptions.refresh_index"],
    "subscription.lapsed": ["subscriptions.notify_lapsed", "subscriptions.refresh_index"],
}
