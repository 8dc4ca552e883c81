"""Proportional division of whole cents."""


def allocate(total, weights, caps=None):
    """Divide `total` cents between parties and return a list of ints that sums to it.

    `weights` holds one int per party. `caps`, when given, holds one entry per
    party: the most cents that party may be given, or None for no limit.

    1. Each party's exact share is proportional to its weight. A party of weight
       zero is never given anything.
    2. A party whose exact share is above its cap gets exactly its cap. The rest
       of the total is shared between the other parties by these same rules.
    3. Once no exact share is above its cap, the shares are rounded down. The
       cents left over go, one each, to the parties that lost the most by the
       rounding. Ties go to the larger weight, then to the earlier party.

    A negative total is a refund: the result is that for the positive amount,
    with every sign reversed. Results are exact for ints of any size, and the
    arguments are not modified.

    Raises ValueError if a weight or cap is negative, if `caps` and `weights`
    differ in length, or if these rules cannot place the whole total. A total of
    zero can always be placed, even with no parties.
    """
    raise NotImplementedError
