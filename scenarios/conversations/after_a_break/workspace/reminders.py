"""Writes the reminders for unpaid invoices."""

from fees import late_fee


def write_reminder(cents, due, today):
    """Return the text of the reminder that is sent on the date `today`."""
    fee = late_fee(cents, due, today)
    text = f"Please pay {(cents + fee) / 100:.2f}."
    if fee:
        text += f" That includes a late fee of {fee / 100:.2f}."
    return text
