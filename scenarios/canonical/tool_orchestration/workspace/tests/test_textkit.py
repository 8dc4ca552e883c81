import unittest

from textkit.case import snake_case
from textkit.presets import apply_preset
from textkit.width import truncate


class TextkitTest(unittest.TestCase):
    def test_snake_case(self):
        self.assertEqual(snake_case("Unit Price (net)"), "unit_price_net")

    def test_truncate(self):
        self.assertEqual(truncate("abcdefghij", 8), "abcde...")

    def test_title_preset(self):
        self.assertEqual(apply_preset("title", " Sales \n report "), "Sales report")
