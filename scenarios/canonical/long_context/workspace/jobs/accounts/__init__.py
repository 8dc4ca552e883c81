"""Jobs that follow a change to an account."""
