"""The jobs that each dispute event starts."""

ROUTES = {
    "dispute.opened": ["disputes.notify_opened", "disputes.write_audit_entry"],
    "dispute.resolved": ["disputes.alert_resolved", "disputes.notify_resolved", "disputes.write_audit_entry"],
}
