# A grid on one machine. `deploy/up` builds the images, writes .env and starts this.
services:
  redis:
    image: canarygrid-redis
    restart: unless-stopped

  coordinator:
    image: canarygrid
    command: [coordinator, --listen, "0.0.0.0:7400", --store, /var/lib/canarygrid, --redis, "redis://redis"]
    working_dir: /etc/canarygrid
    restart: unless-stopped
    depends_on: [redis]
    ports: ["127.0.0.1:${CANARYGRID_PORT:-7400}:7400"]
    environment:
      CANARYGRID_WORKER_TOKEN: ${CANARYGRID_WORKER_TOKEN:?run deploy/up}
      CANARYGRID_SUBMITTER_TOKEN: ${CANARYGRID_SUBMITTER_TOKEN:?run deploy/up}
      CANARYGRID_VIEWER_TOKEN: ${CANARYGRID_VIEWER_TOKEN:?run deploy/up}
      CANARYGRID_WEBHOOK: ${CANARYGRID_WEBHOOK:-}
    volumes:
      - store:/var/lib/canarygrid
      - ./config:/etc/canarygrid:ro
      - &certificates ${CERTIFICATES:-/etc/ssl/certs/ca-certificates.crt}:/etc/ssl/certs/ca-certificates.crt:ro

  worker:
    image: canarygrid
    command: [worker, --coordinator, "http://coordinator:7400"]
    working_dir: /etc/canarygrid
    restart: unless-stopped
    depends_on: [coordinator]
    # Long enough for the trials in hand to finish.
    stop_grace_period: 30m
    group_add: ["${DOCKER_GROUP:?run deploy/up}"]
    environment:
      CANARYGRID_TOKEN: ${CANARYGRID_WORKER_TOKEN}
      CANARYGRID_JOBS: ${CANARYGRID_JOBS:-1}
      # From .env under these names, so that a key in your shell is not handed over unasked.
      ANTHROPIC_API_KEY: ${WORKER_ANTHROPIC_API_KEY:-}
      OPENAI_API_KEY: ${WORKER_OPENAI_API_KEY:-}
    volumes:
      # Whoever can use this socket is root on this machine. Sandboxes never see it.
      - /var/run/docker.sock:/var/run/docker.sock
      - ./config:/etc/canarygrid:ro
      - *certificates

volumes:
  store:
