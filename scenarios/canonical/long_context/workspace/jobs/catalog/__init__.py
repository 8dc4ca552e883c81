"""Jobs that follow a change to a product."""
