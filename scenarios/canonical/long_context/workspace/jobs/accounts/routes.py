"""The jobs that each account event starts."""

ROUTES = {
    "account.opened": ["accounts.notify_opened", "accounts.count_event"],
    "account.closed": ["accounts.notify_closed", "accounts.count_event"],
}
