#!/bin/bash
echo "$(id -un) $FLOWER" >about.txt
