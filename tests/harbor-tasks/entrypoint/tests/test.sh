#!/bin/bash
reward=0
grep -qx 'hello /root' /app/greeting.txt && reward=1
echo $reward >/logs/verifier/reward.txt
