"""Bills shared by named parties."""

from dataclasses import dataclass

from .allocation import allocate


@dataclass(frozen=True)
class Party:
    name: str
    weight: int = 1
    cap: int | None = None


def split(total, parties):
    """Return what each party owes, by name."""
    amounts = allocate(total, [party.weight for party in parties], [party.cap for party in parties])
    return {party.name: amount for party, amount in zip(parties, amounts)}
