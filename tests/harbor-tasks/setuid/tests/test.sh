#!/bin/bash
reward=0
grep -qx 0 /tmp/user.txt && reward=1
echo $reward >/logs/verifier/reward.txt
