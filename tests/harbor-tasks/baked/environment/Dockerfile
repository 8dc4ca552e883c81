FROM canarygrid-base
RUN mkdir /tests && echo hello >/tests/expected.txt
WORKDIR /app
