#!/bin/bash
echo "$(id -un) $(id -gn) $HOME $FLOWER" >about.txt
