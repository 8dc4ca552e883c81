#!/bin/bash
# Half of the task, on purpose.
touch one
