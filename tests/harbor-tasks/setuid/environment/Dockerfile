FROM canarygrid-base
RUN useradd --create-home clerk && install --mode=4755 /usr/bin/id /usr/local/bin/as-root
