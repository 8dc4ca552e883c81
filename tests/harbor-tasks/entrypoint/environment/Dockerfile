FROM canarygrid-base
WORKDIR /app
ENTRYPOINT ["sh", "-c", "touch /app/started.txt; exec \"$@\"", "--"]
