#!/bin/bash
set -e
mkdir /etc/status
echo ready >/etc/status/index.html
nohup python3 -m http.server --bind 127.0.0.1 --directory /etc/status 8080 >/dev/null 2>&1 &
until (: </dev/tcp/127.0.0.1/8080) 2>/dev/null; do sleep 0.1; done
