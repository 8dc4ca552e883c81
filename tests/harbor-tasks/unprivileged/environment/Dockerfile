FROM canarygrid-base
RUN groupadd --gid 2345 gardeners && useradd --create-home --uid 1234 --gid gardeners gardener
WORKDIR /home/gardener
