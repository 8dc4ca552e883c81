#!/bin/bash
echo '127.0.0.1 shop.test' >>/etc/hosts
nohup python3 -m http.server 25081 --bind 127.0.0.1 >/dev/null 2>&1 &
until (: </dev/tcp/127.0.0.1/25081) 2>/dev/null; do sleep 0.1; done
