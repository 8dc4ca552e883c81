# A hook for probes. It adds the input that it gets, as one line, to /tmp/hooks/NAME.
mkdir -p /tmp/hooks
printf '%s\n' "$(tr -d '\n')" >> "/tmp/hooks/$1"
