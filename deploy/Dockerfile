# The context is a folder that holds the canarygrid binary and certificates.crt. `deploy/up` makes one.
# BASE must have a glibc no older than the one that the binary was built with.
ARG BASE=debian:12-slim
FROM ${BASE} AS system
# The authorities that the building machine trusts, so that apt works behind a company's proxy.
COPY certificates.crt /etc/apt/
RUN echo 'Acquire::https::CaInfo "/etc/apt/certificates.crt";' >/etc/apt/apt.conf.d/90certificates \
    && apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git tzdata \
    && rm -rf /var/lib/apt/lists/*

# Only so that the Compose stack needs no registry.
FROM system AS redis
RUN apt-get update \
    && apt-get install --yes --no-install-recommends redis-server \
    && rm -rf /var/lib/apt/lists/*
USER redis
ENTRYPOINT ["redis-server", "--save", "", "--protected-mode", "no"]

FROM system AS canarygrid
RUN install --directory --owner 7400 --group 7400 /var/lib/canarygrid
COPY canarygrid /usr/local/bin/
USER 7400:7400
WORKDIR /var/lib/canarygrid
EXPOSE 7400
ENTRYPOINT ["canarygrid"]
