from datetime import datetime
from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import Paging, query
from banks.api.periods import Period, Series
from banks.api.views import BankView, Listing
from banks.input import limits
from banks.input.fields import Time
from banks.input.finding import find_by_uuid
from banks.models import AuditEntry


class AuditFilter(Paging):
    limit: int = Field(50, ge=0, le=limits.PAGE_SIZE)
    action: str | None = None
    actor: str | None = None
    transport: str | None = None
    start_date: Time | None = None
    end_date: Time | None = None


class AuditReply(BaseModel):
    id: UUID
    actor: str
    action: str
    transport: str
    bank_id: str
    status: int | None
    started_at: datetime
    ended_at: datetime | None
    duration_ms: int | None
    metadata: dict[str, Any]
    request: None = None  # bodies are never kept
    response: None = None


class AuditList(Listing):
    bank_id: str
    items: list[AuditReply]


class AuditPeriod(Period):
    action: str | None = None


class AuditBucket(BaseModel):
    time: datetime
    actions: dict[str, int]
    total: int


class AuditSeries(Series):
    buckets: list[AuditBucket]


def describe(entry: AuditEntry) -> AuditReply:
    return AuditReply(
        id=entry.public_id,
        actor=entry.actor,
        action=entry.action,
        transport=entry.transport,
        bank_id=entry.bank_public_id,
        status=entry.status,
        started_at=entry.created_at,
        ended_at=entry.ended_at,
        duration_ms=entry.ended_at and round((entry.ended_at - entry.created_at).total_seconds() * 1000),
        metadata=entry.target,
    )


class AuditLog(BankView):
    @extend_schema(responses=AuditList)
    def get(self, request: Request) -> Response:
        """List who changed what, newest first."""
        wanted = query(request, AuditFilter)
        conditions = wanted.model_dump(include={"action", "actor", "transport"})
        conditions |= {"created_at__gte": wanted.start_date, "created_at__lt": wanted.end_date}
        given = {lookup: value for lookup, value in conditions.items() if value}
        rows = AuditEntry.objects.filter(bank=self.bank, **given).order_by("-pk")
        items = [describe(entry) for entry in wanted.of(rows)]
        return Response(AuditList(bank_id=self.bank_id, items=items, **wanted.counts(rows)))


class AuditStats(BankView):
    @extend_schema(responses=AuditSeries)
    def get(self, request: Request) -> Response:
        """Count the changes over a period, by action."""
        wanted = query(request, AuditPeriod)
        rows = AuditEntry.objects.filter(bank=self.bank)
        counts = wanted.tally(
            rows.filter(action=wanted.action) if wanted.action else rows, "created_at", "action"
        )
        buckets = [
            AuditBucket(time=time, actions=its, total=sum(its.values())) for time, its in counts.items()
        ]
        return Response(AuditSeries(**wanted.heading(self.bank_id), buckets=buckets))


class AuditDetail(BankView):
    @extend_schema(responses=AuditReply)
    def get(self, request: Request, log_id: str) -> Response:
        """Get one entry of the audit log."""
        return Response(
            describe(find_by_uuid(AuditEntry.objects.filter(bank=self.bank), log_id, "audit entry"))
        )


urlpatterns = [
    path("/audit-logs", AuditLog.as_view()),
    path("/audit-logs/stats", AuditStats.as_view()),
    path("/audit-logs/<log_id>", AuditDetail.as_view()),
]
