#!/bin/bash
cp greeting.txt copy.txt
