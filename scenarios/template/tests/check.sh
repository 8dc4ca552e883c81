#!/bin/sh
test "$(python3 greeting.py canary)" = "Hello, canary!"
