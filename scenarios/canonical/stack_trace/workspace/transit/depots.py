"""The places where parcels are scanned."""

import csv
from dataclasses import dataclass
from datetime import timedelta

from .fields import parse_code, parse_offset


@dataclass(frozen=True)
class Depot:
    code: str
    offset: timedelta

    def to_utc(self, local_time):
        return local_time - self.offset


def load_depots(path):
    with open(path, newline="", encoding="utf-8") as file:
        depots = [Depot(parse_code(row["code"]), parse_offset(row["utc_offset"])) for row in csv.DictReader(file)]
    return {depot.code: depot for depot in depots}
