"""Background jobs, by business area."""
