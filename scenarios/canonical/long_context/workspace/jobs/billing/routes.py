"""The jobs that each invoice event starts."""

ROUTES = {
    "invoice.issued": ["billing.notify_issued", "billing.write_audit_entry"],
    "invoice.overdue": ["billing.alert_overdue", "billing.notify_overdue", "billing.write_audit_entry"],
}
