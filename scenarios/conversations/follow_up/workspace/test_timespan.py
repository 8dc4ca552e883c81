import unittest

import timespan


class ParseTest(unittest.TestCase):
    def test_one_part(self):
        self.assertEqual(timespan.parse("90m"), 5400)

    def test_a_number_needs_a_unit(self):
        with self.assertRaises(ValueError):
            timespan.parse("90")
