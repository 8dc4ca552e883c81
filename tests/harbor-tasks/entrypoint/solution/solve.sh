#!/bin/bash
until [[ -e started.txt ]]; do sleep 0.1; done
echo "$WORD $HOME" >greeting.txt
