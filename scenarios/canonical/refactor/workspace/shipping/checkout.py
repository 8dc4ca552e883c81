"""What the customer is offered."""

from .rates import quote_economy, quote_express, quote_standard


def options(parcel, zone, remote=False):
    """Return a quote for each service that can carry the parcel, cheapest first."""
    quotes = []
    for quote in (quote_economy, quote_standard, quote_express):
        try:
            quotes.append(quote(parcel, zone, remote=remote))
        except ValueError:
            continue
    return sorted(quotes, key=lambda offer: offer.cents)
