#!/bin/bash
reward=false
cmp /tests/expected.txt /app/greeting.txt && reward=true
echo "{\"reward\": $reward}" >/logs/verifier/reward.json
