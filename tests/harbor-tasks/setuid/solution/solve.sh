#!/bin/bash
as-root -u >/tmp/user.txt
