"""Barcode scans."""

import csv
from dataclasses import dataclass
from datetime import datetime

from .fields import parse_code, parse_timestamp


@dataclass(frozen=True)
class Scan:
    parcel: str
    event: str
    depot: str
    time: datetime


def load_scans(path, depots):
    with open(path, newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            depot = depots[parse_code(row["depot"])]
            time = depot.to_utc(parse_timestamp(row["local_time"]))
            yield Scan(parse_code(row["parcel"]), row["event"], depot.code, time)
