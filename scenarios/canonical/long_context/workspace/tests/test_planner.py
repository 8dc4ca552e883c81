import unittest

from jobs.engine import registry
from jobs.engine.planner import plan


class PlannerTest(unittest.TestCase):
    def test_every_event_has_a_plan_in_every_region(self):
        for event in registry.routes():
            for region in ("eu", "us", "apac"):
                with self.subTest(event=event, region=region):
                    tasks = plan(event, region)
                    self.assertTrue(tasks)
                    self.assertTrue(all(task.attempts > 0 and task.timeout > 0 for task in tasks))
