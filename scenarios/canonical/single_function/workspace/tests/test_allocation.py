import unittest

from splitbill.allocation import allocate
from splitbill.bill import Party, split


class AllocationTest(unittest.TestCase):
    def test_proportional(self):
        self.assertEqual(allocate(600, [1, 2, 3]), [100, 200, 300])

    def test_leftover_cent(self):
        self.assertEqual(allocate(100, [1, 1, 1]), [34, 33, 33])

    def test_cap(self):
        parties = [Party("upstairs"), Party("downstairs", cap=200)]
        self.assertEqual(split(1000, parties), {"upstairs": 800, "downstairs": 200})
