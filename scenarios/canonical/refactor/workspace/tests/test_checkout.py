import unittest

from shipping.checkout import options
from shipping.models import Parcel, Quote

BOOK = Parcel(800, (25, 20, 4))


class CheckoutTest(unittest.TestCase):
    def test_all_services(self):
        self.assertEqual(
            options(BOOK, 1),
            [Quote("economy", 422, 5), Quote("standard", 631, 3), Quote("express", 1412, 1)],
        )

    def test_express_does_not_reach_zone_four(self):
        self.assertEqual([quote.service for quote in options(BOOK, 4)], ["economy", "standard"])
