"""The jobs that each stock event starts."""

ROUTES = {
    "stock.counted": ["inventory.notify_counted", "inventory.refresh_index"],
    "stock.depleted": ["inventory.notify_depleted", "inventory.refresh_index"],
}
