from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.db.models import Q, QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import BaseModel
from rest_framework.request import Request
from rest_framework.response import Response

from banks.api.parsing import query
from banks.api.views import BankView, Listing
from memory.api.filters import ListFilter
from memory.citing import facts_behind, quote_of
from memory.finding import find_memory
from memory.models import Memory
from memory.recall.reply import Named, RecallResult, entities_of, result_of
from memory.scope import Scope


class MemoryFilter(ListFilter):
    type: Memory.Type | None = None
    state: Memory.State = Memory.State.VALID
    consolidation_state: Literal["pending", "done", "failed"] | None = None
    document_id: str | None = None
    entity_id: UUID | None = None
    time_field: Literal["created_at", "updated_at", "mentioned_at", "occurred_start", "occurred_end"] = (
        "created_at"
    )

    def apply(self, memories: QuerySet[Memory]) -> QuerySet[Memory]:
        equal = {
            "type": self.type,
            "state": self.state,
            "chunk__part__document__public_id": self.document_id,
            "mentions__entity__public_id": self.entity_id,
        }
        memories = memories.filter(
            self.between(self.time_field), **{key: it for key, it in equal.items() if it}
        )
        if self.q:
            memories = memories.filter(Q(text__icontains=self.q) | Q(chunk__part__context__icontains=self.q))
        if self.consolidation_state == "failed":  # a fact that could not be consolidated goes on waiting
            return memories.none()
        if self.consolidation_state:
            waits = self.consolidation_state == "pending"
            memories = memories.filter(chunk__isnull=False, consolidated_at__isnull=waits)
        return memories


class MemoryRecord(RecallResult):
    context: str
    date: str
    fact_type: str
    state: str
    updated_at: datetime
    consolidated_at: datetime | None
    source_memory_ids: list[UUID]


class MemoryRow(MemoryRecord):
    entities: str  # type: ignore[assignment]


class MemoryList(Listing):
    items: list[MemoryRow]


class MemoryReply(MemoryRecord):
    observation_scopes: str | list[list[str]] | None
    source_memories: list[RecallResult]


class HistoryFact(BaseModel):
    id: UUID
    text: str
    type: str
    context: str
    is_new: bool = True


class Change(BaseModel):
    previous_text: str
    text: str
    cause: str
    author: str | None
    confidence: float | None
    changed_at: datetime
    new_source_memory_ids: list[UUID]
    source_facts: list[HistoryFact]


def _record(memory: Memory, facts: list[Memory], named: Named) -> dict[str, Any]:
    result = result_of(memory, facts, named)
    date = memory.occurred_start or memory.mentioned_at
    return dict(result) | {
        "context": result.context or "",
        "date": date.isoformat() if date else "",
        "fact_type": memory.type,
        "state": memory.state,
        "updated_at": memory.updated_at,
        "consolidated_at": memory.consolidated_at,
        "source_memory_ids": result.source_fact_ids or [],
        # Replaced text is no longer in its document, so there is no span to give.
        "evidence": [quote_of(fact) for fact in facts if not fact.source.part.is_retired],
    }


def describe(scope: Scope, memory: Memory) -> MemoryReply:
    facts = facts_behind(scope, [memory])[memory.pk]
    named = entities_of(scope, [memory, *facts])
    return MemoryReply(
        **_record(memory, facts, named),
        observation_scopes=memory.chunk.part.observation_scopes or None if memory.chunk else None,
        source_memories=[result_of(fact, [fact], named) for fact in facts if fact != memory],
    )


class Memories(BankView):
    @extend_schema(responses=MemoryList)
    def get(self, request: Request) -> Response:
        wanted = query(request, MemoryFilter)
        scope = Scope(self.bank, wanted.groups())
        rows = wanted.apply(scope.visible().with_source())
        memories = list(wanted.of(rows.order_by("-pk")))
        behind, named = facts_behind(scope, memories), entities_of(scope, memories)
        items = [
            MemoryRow(**_record(each, behind[each.pk], named) | {"entities": ", ".join(named[each.pk])})
            for each in memories
        ]
        return Response(MemoryList(items=items, **wanted.counts(rows)))


class MemoryDetail(BankView):
    @extend_schema(responses=MemoryReply)
    def get(self, request: Request, memory_id: str) -> Response:
        return Response(describe(Scope(self.bank), find_memory(self.bank, memory_id)))


class MemoryHistory(BankView):
    @extend_schema(responses=Change)
    def get(self, request: Request, memory_id: str) -> Response:
        entries = (
            find_memory(self.bank, memory_id).history.prefetch_related("added__chunk__part").order_by("-pk")
        )
        return Response(
            [
                Change(
                    previous_text=entry.previous_text,
                    text=entry.text,
                    cause=entry.cause,
                    author=entry.author or None,
                    confidence=entry.confidence,
                    changed_at=entry.created_at,
                    new_source_memory_ids=[fact.public_id for fact in entry.added.all()],
                    source_facts=[
                        HistoryFact(
                            id=fact.public_id,
                            text=fact.text,
                            type=fact.type,
                            context=fact.source.part.context,
                        )
                        for fact in entry.added.all()
                    ],
                )
                for entry in entries
            ]
        )


urlpatterns = [
    path("/memories/list", Memories.as_view()),
    path("/memories/<memory_id>", MemoryDetail.as_view()),
    path("/memories/<memory_id>/history", MemoryHistory.as_view()),
]
