#!/bin/bash
reward=0
python3 - <<'END' && reward=1
from urllib.request import urlopen
assert urlopen("http://127.0.0.1:8080", timeout=10).read() == b"ready\n"
END
echo $reward >/logs/verifier/reward.txt
