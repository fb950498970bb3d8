from datetime import datetime
from uuid import UUID

from pydantic import BaseModel

from banks.access.actors import Rank
from banks.api.parsing import Paging
from banks.api.views import BankView, Listing, endpoint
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
    @endpoint(Rank.READ_KEY)
    def get(self, query: RulingFilter) -> RulingList:
        """List what people have ruled on memories."""
        rows = Ruling.objects.filter(bank=self.bank).select_related("memory").defer("memory__embedding")
        if query.memory_id:
            rows = rows.filter(memory=find_memory(self.bank, query.memory_id))
        items = [_ruling(ruling) for ruling in query.page(rows.order_by("-pk"))]
        return RulingList(items=items, **query.counts(rows))


class UndoRuling(BankView):
    @endpoint(Rank.CURATOR)
    def post(self, ruling_id: str) -> RulingReply:
        """Undo a ruling."""
        return _ruling(rulings.undo(self.bank, ruling_id))


class Conflicts(BankView):
    @endpoint(Rank.READ_KEY)
    def get(self, memory_id: str, query: Paging) -> ConflictList:
        """List a memory's conflicts."""
        rows = conflicts.conflicts_of(find_memory(self.bank, memory_id))
        return ConflictList(
            items=[_conflict(conflict) for conflict in query.page(rows)], **query.counts(rows)
        )


class SettleConflict(BankView):
    @endpoint(Rank.CURATOR)
    def post(self, conflict_id: str, body: Settlement) -> ConflictReply:
        """Settle a conflict."""
        return _conflict(conflicts.settle_conflict(self.bank, conflict_id, body.keep))


class ReopenConflict(BankView):
    @endpoint(Rank.CURATOR)
    def post(self, conflict_id: str) -> ConflictReply:
        """Reopen a settled conflict."""
        return _conflict(conflicts.reopen_conflict(self.bank, conflict_id))
