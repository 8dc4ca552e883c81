"""Jobs that follow a change to an order."""
