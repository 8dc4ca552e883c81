"""The module before the refactoring, whose behaviour must be kept."""

from collections import namedtuple

Quote = namedtuple("Quote", "service cents days")

FUEL_PERCENT = 7


def quote_economy(parcel, zone, remote=False):
    """By road, when there is room."""
    if zone not in (1, 2, 3, 4):
        raise ValueError(f"zone {zone} is not served")
    if parcel.grams <= 0:
        raise ValueError("weight must be positive")
    if parcel.grams > 30_000:
        raise ValueError("parcel is too heavy")
    grams = max(parcel.grams, parcel.volume_cm3 * 1000 // 6000)
    steps = (grams + 999) // 1000
    cents = 350 + steps * 45 * zone
    if parcel.longest_cm > 120:
        cents += 900
    cents += cents * FUEL_PERCENT // 100
    if remote:
        cents += 400
    days = 4 + zone + (2 if remote else 0)
    return Quote("economy", cents, days)


def quote_standard(parcel, zone, remote=False):
    """By road, on a schedule."""
    if zone not in (1, 2, 3, 4):
        raise ValueError(f"zone {zone} is not served")
    if parcel.grams <= 0:
        raise ValueError("weight must be positive")
    if parcel.grams > 30_000:
        raise ValueError("parcel is too heavy")
    grams = max(parcel.grams, parcel.volume_cm3 * 1000 // 5000)
    steps = (grams + 999) // 1000
    cents = 520 + steps * 70 * zone
    if parcel.longest_cm >= 120:
        cents += 900
    cents += cents * FUEL_PERCENT // 100
    if remote:
        cents += 400
    days = 2 + zone + (2 if remote else 0)
    return Quote("standard", cents, days)


def quote_express(parcel, zone, remote=False):
    """By air."""
    if zone not in (1, 2, 3):
        raise ValueError(f"zone {zone} is not served")
    if parcel.grams <= 0:
        raise ValueError("weight must be positive")
    grams = max(parcel.grams, parcel.volume_cm3 * 1000 // 5000)
    if grams > 20_000:
        raise ValueError("parcel is too heavy")
    steps = (grams + 499) // 500
    cents = 1150 + steps * 85 * zone
    if parcel.longest_cm > 100:
        cents += 1500
    if remote:
        cents += 650
    cents += cents * FUEL_PERCENT // 100
    days = 1 + (2 if remote else 0)
    return Quote("express", cents, days)
