"""Jobs that follow a change to a shipment."""
