import unittest
from datetime import datetime

from transit.depots import Depot
from transit.fields import parse_offset
from transit.legs import Leg
from transit.report import render_report


class TransitTest(unittest.TestCase):
    def test_local_times_become_utc(self):
        noon = datetime(2024, 1, 1, 12, 0)
        for offset, utc in [("+00:00", "12:00"), ("+05:30", "06:30"), ("-05:00", "17:00")]:
            self.assertEqual(f"{Depot('ASH', parse_offset(offset)).to_utc(noon):%H:%M}", utc)

    def test_report(self):
        legs = [Leg("P1", "ASH-ELM", 50), Leg("P2", "ASH-ELM", 200)]
        self.assertEqual(render_report(legs), "ASH-ELM  2 parcels  100 min")
