#!/bin/bash
# Prints those of $DOCUMENTED_FLAGS that $HARNESS_COMMAND accepts, one on each line.
#
# The harness is given all the flags and then one that cannot exist, so it never starts work. It
# complains of the first flag that it refuses. That one is dropped, until it complains of the last.

impossible=--no-such-flag
flags=($DOCUMENTED_FLAGS)

while ((${#flags[@]})); do
  complaint=$($HARNESS_COMMAND "${flags[@]}" $impossible 2>&1 < /dev/null | grep -i -m 1 error)
  if [[ $complaint == *$impossible* ]]; then
    printf '%s\n' "${flags[@]}"
    exit
  fi

  kept=()
  for flag in "${flags[@]}"; do
    [[ $complaint =~ [\'\ ]${flag%%=*}[\'=\ ] ]] || kept+=("$flag")
  done
  if ((${#kept[@]} == ${#flags[@]})); then
    echo "the complaint names no flag: $complaint" >&2
    exit 1
  fi
  flags=("${kept[@]}")
done
