"""Gathers the tables that are spread over the areas."""

from importlib import import_module

from jobs.config.areas import AREAS


def routes():
    return _gather("routes", "ROUTES", AREAS)


def policies():
    return _gather("policies", "POLICIES", ["config", *AREAS])


def _gather(module, table, packages):
    entries = {}
    for package in packages:
        for key, value in getattr(import_module(f"jobs.{package}.{module}"), table).items():
            if key in entries:
                raise ValueError(f"{key} is defined twice")
            entries[key] = value
    return entries
