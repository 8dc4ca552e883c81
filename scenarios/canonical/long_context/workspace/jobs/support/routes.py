"""The jobs that each ticket event starts."""

ROUTES = {
    "ticket.raised": ["support.notify_raised", "support.write_audit_entry"],
    "ticket.solved": ["support.alert_solved", "support.notify_solved", "support.write_audit_entry"],
}
