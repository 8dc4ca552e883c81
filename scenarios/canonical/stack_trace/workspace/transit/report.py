"""The text of the report."""

from collections import defaultdict

from .stats import geometric_mean


def render_route(route, minutes):
    return f"{route}  {len(minutes)} parcels  {geometric_mean(minutes):.0f} min"


def render_report(legs):
    routes = defaultdict(list)
    for leg in legs:
        routes[leg.route].append(leg.minutes)
    return "\n".join(render_route(route, routes[route]) for route in sorted(routes))
