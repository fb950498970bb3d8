from contextlib import suppress
from datetime import datetime
from typing import Any
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, Field
from rest_framework.request import Request
from rest_framework.response import Response

from banks import limits
from banks.api.parsing import Paging, query
from banks.api.views import BankView, Listing
from banks.errors import NotFound
from banks.fields import Time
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
    metadata: dict[str, Any]
    request: None = None  # bodies are never kept
    response: None = None


class AuditList(Listing):
    bank_id: str
    items: list[AuditReply]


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
        metadata=entry.target,
    )


class AuditLog(BankView):
    @extend_schema(responses=AuditList)
    def get(self, request: Request) -> Response:
        wanted = query(request, AuditFilter)
        conditions = wanted.model_dump(include={"action", "actor", "transport"})
        conditions |= {"created_at__gte": wanted.start_date, "created_at__lt": wanted.end_date}
        given = {lookup: value for lookup, value in conditions.items() if value}
        rows = AuditEntry.objects.filter(bank=self.bank, **given).order_by("-pk")
        items = [describe(entry) for entry in wanted.of(rows)]
        return Response(AuditList(bank_id=self.bank_id, items=items, **wanted.counts(rows)))


class AuditDetail(BankView):
    @extend_schema(responses=AuditReply)
    def get(self, request: Request, log_id: str) -> Response:
        with suppress(ValueError, AuditEntry.DoesNotExist):
            return Response(describe(AuditEntry.objects.get(bank=self.bank, public_id=UUID(log_id))))
        raise NotFound(f"There is no entry {log_id!r} in this bank's audit log.")


urlpatterns = [path("/audit-logs", AuditLog.as_view()), path("/audit-logs/<log_id>", AuditDetail.as_view())]
