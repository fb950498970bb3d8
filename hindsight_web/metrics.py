"""Figures for Prometheus. None names a bank."""

from collections.abc import Iterator

from django.db.models import Count, Min, Sum
from django.utils import timezone
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from banks.models import ModelCall, Operation

registry = CollectorRegistry()
ProcessCollector(registry=registry)
latency = Histogram(
    "hindsight_request_seconds",
    "Time to answer a request, in this process.",
    ["route", "status"],
    buckets=(0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60),
    registry=registry,
)


class Work(Collector):
    """Read from the database at each scrape, so every process gives the same figures for the whole site."""

    def collect(self) -> Iterator[Metric]:
        depth = GaugeMetricFamily("hindsight_operations", "Operations not completed.", labels=["status"])
        statuses = [*Operation.UNFINISHED, Operation.Status.FAILED]
        rows = Operation.objects.filter(status__in=statuses)
        counts = dict(rows.values_list("status").annotate(Count("pk")))
        for status in statuses:
            depth.add_metric([status.value], counts.get(status, 0))
        yield depth

        now = timezone.now()
        due = rows.filter(status=Operation.Status.PENDING, due_at__lte=now)
        age = now - (due.aggregate(oldest=Min("due_at"))["oldest"] or now)
        yield GaugeMetricFamily(
            "hindsight_queue_age_seconds",
            "How long the oldest due operation has waited.",
            age.total_seconds(),
        )

        tokens = GaugeMetricFamily("hindsight_llm_tokens_today", "Since midnight UTC.", labels=["direction"])
        today = ModelCall.objects.filter(started_at__gte=now.replace(hour=0, minute=0, second=0))
        for direction, sum_ in today.aggregate(
            input=Sum("input_tokens"), output=Sum("output_tokens")
        ).items():
            tokens.add_metric([direction], sum_ or 0)
        yield tokens


registry.register(Work())
