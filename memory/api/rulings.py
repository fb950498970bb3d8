from datetime import datetime
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import Paging, body, query
from banks.api.views import BankView, Listing
from banks.input.fields import Input
from memory import rulings
from memory.consolidation import conflicts
from memory.models import Conflict, Ruling
from memory.queries.finding import find_memory


class RulingFilter(Paging):
    memory_id: UUID | None = None


class RulingReply(BaseModel):
    id: UUID
    memory_id: UUID
    memory_type: str
    kind: str
    author: str
    reason: str
    previous_text: str | None
    created_at: datetime
    undone_at: datetime | None
    undone_by: str | None


class RulingList(Listing):
    items: list[RulingReply]


class Settlement(Input):
    keep: conflicts.Keep


class ConflictReply(BaseModel):
    id: UUID
    standing_id: UUID
    contrary_id: UUID
    kept: str | None
    settled_by: str | None
    settled_at: datetime | None


class ConflictList(Listing):
    items: list[ConflictReply]


def _ruling(ruling: Ruling) -> RulingReply:
    return RulingReply(
        id=ruling.public_id,
        memory_id=ruling.memory.public_id,
        memory_type=ruling.memory.type,
        kind=ruling.kind,
        author=ruling.author,
        reason=ruling.reason,
        previous_text=ruling.before.get("text"),
        created_at=ruling.created_at,
        undone_at=ruling.undone_at,
        undone_by=ruling.undone_by or None,
    )


def _conflict(conflict: Conflict) -> ConflictReply:
    return ConflictReply(
        id=conflict.public_id,
        standing_id=conflict.standing.public_id,
        contrary_id=conflict.contrary.public_id,
        kept=conflict.outcome or None,
        settled_by=conflict.settled_by or None,
        settled_at=conflict.settled_at,
    )


class Rulings(BankView):
    @extend_schema(responses=RulingList)
    def get(self, request: Request) -> Response:
        """List what people have ruled on memories."""
        wanted = query(request, RulingFilter)
        rows = Ruling.objects.filter(bank=self.bank).select_related("memory").defer("memory__embedding")
        if wanted.memory_id:
            rows = rows.filter(memory=find_memory(self.bank, wanted.memory_id))
        items = [_ruling(each) for each in wanted.of(rows.order_by("-pk"))]
        return Response(RulingList(items=items, **wanted.counts(rows)))


class UndoRuling(BankView):
    @extend_schema(request=None, responses=RulingReply)
    def post(self, request: Request, ruling_id: str) -> Response:
        """Undo a ruling."""
        return Response(_ruling(rulings.undo(self.bank, ruling_id)))


class Conflicts(BankView):
    @extend_schema(responses=ConflictList)
    def get(self, request: Request, memory_id: str) -> Response:
        """List a memory's conflicts."""
        wanted, rows = query(request, Paging), conflicts.conflicts_of(find_memory(self.bank, memory_id))
        return Response(
            ConflictList(items=[_conflict(each) for each in wanted.of(rows)], **wanted.counts(rows))
        )


class SettleConflict(BankView):
    @extend_schema(request=Settlement, responses=ConflictReply)
    def post(self, request: Request, conflict_id: str) -> Response:
        """Settle a conflict."""
        keep = body(request, Settlement).keep
        return Response(_conflict(conflicts.settle_conflict(self.bank, conflict_id, keep)))


class ReopenConflict(BankView):
    @extend_schema(request=None, responses=ConflictReply)
    def post(self, request: Request, conflict_id: str) -> Response:
        """Reopen a settled conflict."""
        return Response(_conflict(conflicts.reopen_conflict(self.bank, conflict_id)))


urlpatterns = [
    path("/rulings", Rulings.as_view()),
    path("/rulings/<ruling_id>/undo", UndoRuling.as_view()),
    path("/memories/<memory_id>/conflicts", Conflicts.as_view()),
    path("/conflicts/<conflict_id>/settle", SettleConflict.as_view()),
    path("/conflicts/<conflict_id>/undo", ReopenConflict.as_view()),
]
