import unittest
from datetime import date

from reminders import write_reminder

DUE = date(2025, 3, 1)


class ReminderTest(unittest.TestCase):
    def test_there_is_no_fee_on_the_due_date(self):
        self.assertEqual(write_reminder(10000, DUE, DUE), "Please pay 100.00.")

    def test_a_late_fee_is_named(self):
        self.assertIn("late fee", write_reminder(10000, DUE, date(2025, 3, 15)))
