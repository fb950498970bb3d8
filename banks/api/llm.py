"""Whether the LLM answers, and what its calls have used."""

from collections import defaultdict
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import Count, Sum
from django.db.models.functions import Trunc
from pydantic import BaseModel, Field

from banks.access.actors import Rank
from banks.api.parsing import Paging
from banks.api.periods import Period, Series
from banks.api.views import BankView, Listing, endpoint
from banks.input import limits
from banks.input.fields import Input, Time
from banks.input.finding import where_given
from banks.llm import endpoints, gateway, health
from banks.models import Bank, ModelCall


class OperationHealth(BaseModel):
    operation: str
    ok: bool
    status: str
    latency_ms: int | None
    error: str | None
    model: str | None = None
    lacks: list[str] = Field([], description="What the model works without, but less well.")


class HealthReply(BaseModel):
    bank_id: str
    operations: list[OperationHealth]
    fallback: OperationHealth | None = None


class Purpose(Input):
    operation: str | None = None
    call_type: Literal["llm"] = "llm"


class CallFilter(Purpose, Paging):
    limit: int = Field(50, ge=0, le=limits.MAX_LIST_ITEMS)
    status: Literal["success", "error", "running"] | None = None
    scope: str | None = None
    provider: str | None = None
    trace_id: UUID | None = None
    start_date: Time | None = None
    end_date: Time | None = None
    document_id: None = Field(None, description="Not supported: filter by trace_id, the operation's id.")
    memory_id: None = Field(None, description="Not supported.")


class CallPeriod(Purpose, Period):
    pass


class CallRow(BaseModel):
    id: UUID
    bank_id: str
    operation: str
    scope: str
    trace_id: UUID | None
    provider: str | None
    model: str
    status: str
    started_at: datetime
    ended_at: datetime | None
    duration_ms: int | None
    input_tokens: int
    output_tokens: int
    total_tokens: int
    error: str | None
    llm_info: dict[str, Any]
    # The stock client wants these. Prompts and replies are not kept.
    span_id: None = None
    parent_span_id: None = None
    cached_tokens: None = None
    thoughts_tokens: None = None
    metadata: dict[str, Any] = {}


class CallList(Listing):
    bank_id: str
    items: list[CallRow]


class CallBucket(BaseModel):
    time: datetime
    statuses: dict[str, int]
    total: int
    tokens: dict[str, int]
    cost: float


class CallSeries(Series):
    buckets: list[CallBucket]


def _outcome(status: str) -> str:
    return status if status in (gateway.SUCCESS, gateway.RUNNING) else "error"


def _row(bank: Bank, call: ModelCall) -> CallRow:
    return CallRow(
        id=call.public_id,
        bank_id=bank.public_id,
        operation=call.purpose,
        scope=call.purpose,
        trace_id=call.operation.public_id if call.operation else None,
        provider=call.model.partition("/")[0] if "/" in call.model else None,
        model=call.model,
        status=_outcome(call.status),
        started_at=call.started_at,
        ended_at=call.ended_at,
        duration_ms=call.duration_ms,
        input_tokens=call.input_tokens,
        output_tokens=call.output_tokens,
        total_tokens=call.input_tokens + call.output_tokens,
        error=call.error or None,
        llm_info={"cost": call.cost, "outcome": call.status},
    )


def _bucket(time: datetime, groups: list[dict[str, Any]]) -> CallBucket:
    statuses: dict[str, int] = defaultdict(int)
    for group in groups:
        statuses[_outcome(group["status"])] += group["calls"]
    sent, received, cost = (sum(group[key] or 0 for group in groups) for key in ("sent", "received", "paid"))
    tokens = {"input": sent, "output": received, "cached": 0, "total": sent + received}
    return CallBucket(time=time, statuses=statuses, total=sum(statuses.values()), tokens=tokens, cost=cost)


def _health(operation: str, report: health.Report | None) -> OperationHealth:
    if not report:
        status = health.NOT_CONFIGURED
        return OperationHealth(operation=operation, ok=False, status=status, latency_ms=None, error=None)
    return OperationHealth.model_validate(vars(report) | {"operation": operation, "ok": not report.error})


class Health(BankView):
    @endpoint(Rank.CURATOR)
    def post(self) -> HealthReply:
        """Check that each LLM answers, keeps to a schema and calls tools."""
        reports = health.probe(self.bank)
        main, fallback = reports.get(endpoints.MAIN), reports.get(endpoints.FALLBACK)
        background = reports.get(endpoints.BACKGROUND, main)
        served = {"retain": background, "consolidation": background, "reflect": main}
        return HealthReply(
            bank_id=self.bank_id,
            operations=[_health(operation, report) for operation, report in served.items()],
            fallback=_health(endpoints.FALLBACK, fallback) if fallback else None,
        )


class Calls(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self, query: CallFilter) -> CallList:
        """List the calls to the LLM, newest first."""
        conditions = where_given(
            purpose=query.operation or query.scope,
            status=None if query.status == "error" else query.status,
            model__startswith=query.provider and f"{query.provider}/",
            operation__public_id=query.trace_id,
            started_at__gte=query.start_date,
            started_at__lt=query.end_date,
        )
        calls = ModelCall.objects.filter(conditions, bank=self.bank)
        if query.status == "error":
            calls = calls.exclude(error="")
        page = query.page(
            calls.select_related("operation").defer("operation__payload").order_by("-started_at")
        )
        items = [_row(self.bank, call) for call in page]
        return CallList(bank_id=self.bank_id, items=items, **query.counts(calls))


class CallStats(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self, query: CallPeriod) -> CallSeries:
        """Count the LLM's calls, tokens and cost over a period."""
        calls = ModelCall.objects.filter(bank=self.bank, started_at__gte=query.times()[0])
        calls = calls.filter(where_given(purpose=query.operation))
        by_time = defaultdict(list)
        for group in calls.values("status", time=Trunc("started_at", query.unit)).annotate(
            calls=Count("pk"), sent=Sum("input_tokens"), received=Sum("output_tokens"), paid=Sum("cost")
        ):
            by_time[group["time"]].append(dict(group))
        buckets = [_bucket(time, by_time[time]) for time in sorted(by_time)]
        return CallSeries(**query.series_fields(self.bank_id), buckets=buckets)
