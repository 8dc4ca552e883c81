"""Turns an error into an HTTP response."""

from .codes import ERRORS


def error_response(name):
    """Return the status, headers and body for the named error."""
    number, status, message, retry_after = ERRORS[name]
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return status, headers, {"code": number, "message": message}
