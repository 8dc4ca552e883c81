"""Jobs that follow a change to a coupon."""
