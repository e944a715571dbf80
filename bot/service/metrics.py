"""What the service reports to Prometheus. No label names a repository or a person."""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from bot.model.usage import Usage

# The webhook's process is a fork of the worker's, and must not report its copy of these.
_worker = CollectorRegistry()
ProcessCollector(registry=_worker)
commands = Counter("simmer_commands", "Commands, by final state.", ["status"], registry=_worker)
running = Gauge("simmer_jobs_running", "Jobs in this process.", registry=_worker)
unfinished = Gauge("simmer_jobs_unfinished", "Jobs waiting or running anywhere.", registry=_worker)
seconds = Histogram(
    "simmer_job_seconds",
    "How long jobs took.",
    buckets=(1, 5, 15, 60, 180, 600, 1800, 3600),
    registry=_worker,
)
_tokens = Counter("simmer_model_tokens", "Tokens billed.", ["kind"], registry=_worker)
_dollars = Counter("simmer_model_usd", "Dollars spent.", registry=_worker)

_webhook = CollectorRegistry()
deliveries = Counter(
    "simmer_webhooks", "Deliveries, by HTTP status.", ["status"], registry=_webhook
)


def count_usage(usage: Usage) -> None:
    _dollars.inc(usage.cost_usd)
    for kind in ("input", "output", "cache_read", "cache_write"):
        _tokens.labels(kind).inc(getattr(usage, f"{kind}_tokens"))


def of_worker() -> bytes:
    return generate_latest(_worker)


def of_webhook() -> bytes:
    return generate_latest(_webhook)
