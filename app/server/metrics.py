"""Prometheus metrics. Every label comes from a short, fixed list, and none from a request or a report."""

from collections.abc import Iterator

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    Info,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from app import __version__
from app.services import bot
from app.services.admin import health
from app.services.context import Context
from app.services.errors import Unavailable
from app.services.reproductions import status

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Metrics:
    """One application's figures."""

    def __init__(self, ctx: Context) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry = CollectorRegistry()
        self._requests = Counter(
            "cltriage_http_requests", "Requests answered.", ("method", "route", "status"), registry=registry
        )
        self._seconds = Histogram(
            "cltriage_http_request_seconds", "Time to answer.", ("method", "route"), buckets=_BUCKETS, registry=registry
        )
        Info("cltriage", "The running version.", registry=registry).info({"version": __version__})
        ProcessCollector(registry=registry)
        registry.register(_Stored(ctx))

    def count(self, method: str, route: str, status: int, seconds: float) -> None:
        """Record one request."""
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)

    def render(self) -> bytes:
        """The text that Prometheus reads."""
        return generate_latest(self._registry)


class _Stored(Collector):
    """Gauges that are read from the database at each scrape. In an outage they are left out, and the scrape works."""

    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            gauges, up = self._gauges(), True
        except Unavailable:
            gauges, up = [], False
        yield GaugeMetricFamily("cltriage_database_up", "1 when the database answers.", up)
        yield from gauges

    def _gauges(self) -> list[GaugeMetricFamily]:
        totals = health.totals(self._ctx)
        reports = GaugeMetricFamily("cltriage_reports", "Reports in public issues.", totals.reports)
        issues = GaugeMetricFamily("cltriage_issues", "Public issues.", labels=["state"])
        for state, count in totals.issues.items():
            issues.add_metric([state], count)
        deliveries = GaugeMetricFamily("cltriage_deliveries", "Tracker issues with work left.", labels=["state"])
        for state, count in bot.counts(self._ctx).items():
            deliveries.add_metric([state], count)
        gauges: dict[str, GaugeMetricFamily] = {}
        for figure in status.figures(self._ctx):
            gauge = gauges.setdefault(figure.name, GaugeMetricFamily(figure.name, figure.help, labels=[*figure.labels]))
            gauge.add_metric([*figure.labels.values()], figure.value)
        return [reports, issues, deliveries, *gauges.values()]
