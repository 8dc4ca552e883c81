#!/bin/bash
reward=0
diff <(echo "$EXPECTED") about.txt && reward=1
echo $reward >/logs/verifier/reward.txt
