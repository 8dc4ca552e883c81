import sys

from .depots import load_depots
from .legs import build_legs
from .report import render_report
from .scans import load_scans

depots_path, scans_path = sys.argv[1:]
print(render_report(build_legs(load_scans(scans_path, load_depots(depots_path)))))
