"""The jobs that each product event starts."""

ROUTES = {
    "product.listed": ["catalog.notify_listed", "catalog.write_audit_entry"],
    "product.withdrawn": ["catalog.notify_withdrawn", "catalog.write_audit_entry"],
}
