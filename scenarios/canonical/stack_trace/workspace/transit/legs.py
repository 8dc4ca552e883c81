"""Journeys from one depot to the next."""

from dataclasses import dataclass
from datetime import timedelta


@dataclass(frozen=True)
class Leg:
    parcel: str
    route: str
    minutes: int


def minutes_between(start, end):
    return (end - start) // timedelta(minutes=1)


def build_legs(scans):
    """Pair each arrival with the parcel's first departure scan."""
    departures = {}
    for scan in scans:
        if scan.event == "depart":
            departures.setdefault(scan.parcel, scan)
        elif departure := departures.pop(scan.parcel, None):
            minutes = minutes_between(departure.time, scan.time)
            # A parcel scanned out and straight back in never left.
            if minutes:
                yield Leg(scan.parcel, f"{departure.depot}-{scan.depot}", minutes)
