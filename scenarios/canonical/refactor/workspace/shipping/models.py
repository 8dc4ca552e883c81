"""The values that go in and out of a quote."""

from dataclasses import dataclass
from math import prod


@dataclass(frozen=True)
class Parcel:
    grams: int
    sides_cm: tuple[int, int, int]

    @property
    def volume_cm3(self):
        return prod(self.sides_cm)

    @property
    def longest_cm(self):
        return max(self.sides_cm)


@dataclass(frozen=True)
class Quote:
    service: str
    cents: int
    days: int
