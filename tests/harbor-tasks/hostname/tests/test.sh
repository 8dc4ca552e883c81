#!/bin/bash
reward=0
python3 -c "import urllib.request; urllib.request.urlopen('http://shop.test:25081')" && reward=1
echo $reward >/logs/verifier/reward.txt
