#!/bin/bash
reward=0
grep -qx hello /srv/copy.txt && reward=1
echo $reward >/logs/verifier/reward.txt
