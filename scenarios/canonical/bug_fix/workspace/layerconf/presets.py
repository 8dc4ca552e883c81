"""The built-in layers."""

_RETRY = {"attempts": 3, "delays": [1, 5]}

DEFAULTS = {
    "plugins": ["health"],
    "http": {"port": 8080, "retry": _RETRY},
    "queue": {"name": "jobs", "retry": _RETRY},
    "log": {"level": "info", "sinks": [{"kind": "stderr"}]},
}

PROFILES = {
    "development": {"+plugins": ["reload"], "log": {"level": "debug"}},
    "staging": {"plugins": ["health", "metrics"], "http": {"port": 80}},
    "production": {
        "http": {"port": 443},
        "log": {"level": "warning", "+sinks": [{"kind": "file", "path": "service.log"}]},
    },
}
