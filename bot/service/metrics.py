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


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.commands = Counter(
            "simmer_commands", "Commands, by final state.", ["status"], registry=registry
        )
        self.running = Gauge("simmer_jobs_running", "Jobs in this process.", registry=registry)
        self.unfinished = Gauge(
            "simmer_jobs_unfinished", "Jobs waiting or running anywhere.", registry=registry
        )
        self.seconds = Histogram(
            "simmer_job_seconds",
            "How long jobs took.",
            buckets=(1, 5, 15, 60, 180, 600, 1800, 3600),
            registry=registry,
        )
        self._tokens = Counter("simmer_model_tokens", "Tokens billed.", ["kind"], registry=registry)
        self._dollars = Counter("simmer_model_usd", "Dollars spent.", registry=registry)

    def count_usage(self, usage: Usage) -> None:
        self._dollars.inc(usage.cost_usd)
        for kind in ("input", "output", "cache_read", "cache_write"):
            self._tokens.labels(kind).inc(getattr(usage, f"{kind}_tokens"))

    def text(self) -> bytes:
        return generate_latest(self.registry)


class WebhookMetrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self.deliveries = Counter(
            "simmer_webhooks", "Deliveries, by HTTP status.", ["status"], registry=registry
        )

    def text(self) -> bytes:
        return generate_latest(self._registry)
