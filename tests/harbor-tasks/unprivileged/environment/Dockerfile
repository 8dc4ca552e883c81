FROM canarygrid-base
RUN useradd --create-home --uid 1234 gardener
WORKDIR /home/gardener
