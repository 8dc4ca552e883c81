"""Jobs that follow a change to a ticket."""
