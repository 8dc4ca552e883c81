"""Jobs that follow a change to a refund."""
