import unittest

from statements.export import export
from statements.render import render_reminder, render_statement

ACCOUNT = {"id": "A-1", "entries": [{"label": "Hosting", "kind": "charge", "value": 125000}]}


class DocumentTest(unittest.TestCase):
    def test_statement(self):
        self.assertEqual(render_statement(ACCOUNT), "Statement for account A-1\nHosting: 1,250.00\nBalance: 1,250.00")

    def test_reminder(self):
        self.assertEqual(render_reminder(ACCOUNT), "Account A-1 is overdue. Please pay 1,250.00.")

    def test_export(self):
        self.assertEqual(export(ACCOUNT), "A-1|Hosting|1,250.00")
