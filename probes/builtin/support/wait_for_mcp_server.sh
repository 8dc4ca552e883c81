# A hook that holds a session back, for up to 15 s, until mcp_server.py NAME has listed its tools.
for _ in $(seq 30); do
    sleep 0.5
    if [ -e "/tmp/mcp/$1/listed" ]; then
        # The harness needs a moment to take the list in. A resumed session has to wait anew.
        sleep 0.5
        rm -f "/tmp/mcp/$1/listed"
        break
    fi
done
