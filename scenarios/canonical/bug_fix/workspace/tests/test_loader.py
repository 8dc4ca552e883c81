import unittest

from layerconf.loader import load


class LoaderTest(unittest.TestCase):
    def test_environment_wins(self):
        settings = load("staging", {"http": {"port": 9000}}, {"APP_HTTP__PORT": "9001"})
        self.assertEqual(settings["http"]["port"], 9001)

    def test_loading_twice_gives_the_same_plugins(self):
        load("development")
        self.assertEqual(load("development")["plugins"], ["health", "reload"])

    def test_none_removes_a_key(self):
        self.assertNotIn("queue", load(overrides={"queue": None}))
