"""Lists the fields in the input that save_input.sh has saved, such as `Stop.session_id`."""

import json
from pathlib import Path

# Hook scripts read into these too. What is inside any other field varies from run to run.
NESTED_FIELDS = ["tool_input", "tool_response"]

for path in sorted(Path("/tmp/hooks").iterdir()):
    for line in path.read_text(encoding="utf-8").splitlines():
        for field, value in json.loads(line).items():
            print(f"{path.name}.{field}")
            if field in NESTED_FIELDS and isinstance(value, dict):
                print(*(f"{path.name}.{field}.{key}" for key in value), sep="\n")
