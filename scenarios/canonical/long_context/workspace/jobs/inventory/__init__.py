"""Jobs that follow a change to a stock level."""
