"""Works out which jobs an event starts, and with what settings."""

from dataclasses import dataclass
from importlib import import_module

from jobs.config.queues import QUEUES
from jobs.config.successors import SUCCESSORS

from . import registry


@dataclass(frozen=True)
class Task:
    job: str
    queue: str
    attempts: int
    backoff: int
    timeout: int


def plan(event, region):
    substitutes = import_module(f"jobs.config.region_{region}").SUBSTITUTES
    names = [substitutes.get(name, name) for name in registry.routes()[event]]
    return [describe(SUCCESSORS.get(name, name)) for name in names]


def describe(name):
    job = import_module(f"jobs.{name}")
    queue, policy = QUEUES[job.QUEUE], _inherit(job.POLICY)
    attempts = min(policy["attempts"], queue["max_attempts"])
    return Task(name, job.QUEUE, attempts, policy["backoff"], policy.get("timeout", queue["timeout"]))


def _inherit(name):
    policy = registry.policies()[name]
    return {**_inherit(policy["parent"]), **policy} if "parent" in policy else policy
