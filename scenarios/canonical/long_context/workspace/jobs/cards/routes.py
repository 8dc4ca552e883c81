"""The jobs that each card event starts."""

ROUTES = {
    "card.added": ["cards.notify_added", "cards.refresh_index"],
    "card.expired": ["cards.alert_expired", "cards.notify_expired", "cards.refresh_index"],
}
