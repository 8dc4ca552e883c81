"""Named chains of steps. A step is a module, a function and its keyword arguments."""

from importlib import import_module

PRESETS = {
    "title": [("space", "collapse", {}), ("width", "truncate", {"width": 40})],
    "filename": [("case", "slug", {}), ("width", "truncate", {"width": 24, "marker": ""})],
    "column": [("space", "collapse", {}), ("width", "shorten", {"width": 12}), ("width", "pad", {"width": 12})],
}


def apply_preset(name, text):
    for module, function, options in PRESETS[name]:
        text = getattr(import_module(f"textkit.{module}"), function)(text=text, **options)
    return text
