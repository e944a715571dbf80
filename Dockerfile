FROM python:3.13-slim-trixie

# Debian withdraws a version when it ships a security fix, so git is not pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends git make \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home simmer \
    && install -d -o simmer -m 700 /data

COPY pyproject.toml constraints.txt README.md /src/
COPY bot /src/bot
ARG EXTRAS=anthropic
RUN python -m venv /opt/simmer \
    && /opt/simmer/bin/pip install --no-cache-dir --constraint /src/constraints.txt "/src[${EXTRAS}]" \
    && ln -s /opt/simmer/bin/simmer /usr/local/bin/simmer

USER 10001
WORKDIR /data
ENV SIMMER_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz', timeout=5)"]
ENTRYPOINT ["simmer"]
CMD ["serve", "--host", "0.0.0.0"]
