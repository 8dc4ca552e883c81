"""Jobs that run in place of the usual ones in the us region."""

SUBSTITUTES = {
    "inventory.notify_depleted": "inventory.confirm_depleted",
    "subscriptions.notify_lapsed": "subscriptions.confirm_lapsed",
}
