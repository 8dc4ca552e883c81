import unittest

from apierrors.codes import ERRORS
from apierrors.response import error_response


class ResponseTest(unittest.TestCase):
    def test_body(self):
        self.assertEqual(error_response("NOT_FOUND"), (404, {}, {"code": 1003, "message": "There is no such item."}))

    def test_retry_after(self):
        self.assertEqual(error_response("MAINTENANCE")[1], {"Retry-After": "300"})

    def test_numbers_are_unique(self):
        self.assertEqual(len({error[0] for error in ERRORS.values()}), len(ERRORS))
