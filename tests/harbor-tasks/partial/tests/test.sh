#!/bin/bash
python3 - >/logs/verifier/reward.json <<'END'
import json, os
print(json.dumps({"reward": sum(map(os.path.exists, ["one", "two"])) / 2}))
END
# Only the reward counts: reward.json before reward.txt, and never the exit code.
echo 1 >/logs/verifier/reward.txt
exit 1
