"""Works out what a customer owes for paying late."""


def late_fee(cents, due, today):
    """Return the fee in cents, as of the date `today`, for an invoice of `cents` that was due on `due`."""
    days = max((today - due).days, 0)
    return days * (cents * 5 // 1000)
