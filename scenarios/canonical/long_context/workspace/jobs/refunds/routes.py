"""The jobs that each refund event starts."""

ROUTES = {
    "refund.requested": ["refunds.notify_requested", "refunds.write_audit_entry"],
    "refund.settled": ["refunds.alert_settled", "refunds.notify_settled", "refunds.write_audit_entry"],
}
