"""A recollection as clients read it: results, and the chunks, source facts and profiles asked for."""

import math
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from memory.citing import Quote, facts_behind, quote_of
from memory.index import among
from memory.inference.tokens import count_tokens, first_tokens
from memory.models import Chunk, Memory, Mention
from memory.recall import Recollection
from memory.recall.candidates import Candidate
from memory.recall.ranking import final_score, logistic
from memory.recall.request import RecallRequest, SourceFactBudget
from memory.scope import Scope

QUOTES_SHOWN = 3
SHOWN = (
    *(
        "public_id",
        "type",
        "text",
        "tags",
        "chunk",
        "start",
        "end",
        "token_count",
        "proof_count",
        "confidence",
    ),
    *("occurred_start", "occurred_end", "mentioned_at", "valid_until"),
)


class RecallScores(BaseModel):
    final: float
    semantic: float
    keyword: float
    reranker: float | None


class RecallResult(BaseModel):
    id: UUID
    text: str
    type: str
    entities: list[str]
    context: str | None
    occurred_start: datetime | None
    occurred_end: datetime | None
    mentioned_at: datetime | None
    document_id: str | None
    chunk_id: UUID | None
    metadata: dict[str, str]
    tags: list[str]
    source_fact_ids: list[UUID] | None
    evidence: list[Quote]
    proof_count: int
    confidence: float | None
    valid_until: datetime | None
    scores: RecallScores | None = None


class ChunkData(BaseModel):
    id: UUID
    text: str
    chunk_index: int
    truncated: bool


class ProfileText(BaseModel):
    text: str
    mentioned_at: datetime | None


class EntityState(BaseModel):
    entity_id: UUID
    canonical_name: str
    observations: list[ProfileText]


class RecallReply(BaseModel):
    results: list[RecallResult]
    entities: dict[str, EntityState] | None = None
    chunks: dict[UUID, ChunkData] | None = None
    source_facts: dict[UUID, RecallResult] | None = None
    source_facts_truncated: bool | None = None
    trace: dict[str, Any] | None = None


Named = dict[int, dict[str, UUID]]  # for each memory's key, the names and ids of its entities


def reply_to(request: RecallRequest, found: Recollection) -> RecallReply:
    scope, include = found.query.scope, request.include
    loaded = _load([each.key for each in found.results])
    ranked = {loaded[each.key]: each for each in found.results if each.key in loaded}
    behind = facts_behind(scope, ranked)
    sources, truncated = (
        _source_facts(ranked, behind, include.source_facts) if include.source_facts else ([], None)
    )
    named = entities_of(scope, [*ranked, *sources])
    reply = RecallReply(results=[result_of(each, behind[each.pk], named, ranked[each]) for each in ranked])
    if include.source_facts:
        reply.source_facts = {fact.public_id: result_of(fact, [fact], named) for fact in sources}
        reply.source_facts_truncated = truncated
    if include.chunks:
        reply.chunks = _chunks(
            (fact for each in ranked for fact in behind[each.pk][:1]), include.chunks.max_tokens
        )
    if include.entities:
        in_order = {name: key for each in ranked for name, key in named[each.pk].items()}
        reply.entities = _profiles(scope, in_order, include.entities.max_tokens)
    if request.trace:
        reply.trace = _trace(found, ranked)
    return reply


def _load(keys: list[int]) -> dict[int, Memory]:
    """Results share their chunks and documents, so each of those is read once."""
    memories = list(Memory.objects.filter(among(keys)).only(*SHOWN))
    chunks = Chunk.objects.filter(among({each.chunk_id for each in memories if each.chunk_id}))
    by_key = {chunk.pk: chunk for chunk in chunks.select_related("part__document").order_by()}
    for memory in memories:
        if memory.chunk_id in by_key:
            Memory.chunk.field.set_cached_value(memory, by_key[memory.chunk_id])
    return {each.pk: each for each in memories if each.chunk_id is None or each.chunk_id in by_key}


def entities_of(scope: Scope, memories: Iterable[Memory]) -> Named:
    # An entity's fullest name may come from a memory that a tag filter hides.
    name = "name" if scope.groups else "entity__name"
    named: Named = defaultdict(dict)
    rows = Mention.objects.filter(among((each.pk for each in memories), "memory")).order_by("pk")
    for key, text, entity in rows.values_list("memory", name, "entity__public_id"):
        named[key][text] = entity
    return named


def result_of(
    memory: Memory, facts: list[Memory], named: Named, ranked: Candidate | None = None
) -> RecallResult:
    part = memory.chunk.part if memory.chunk else None
    # Stock clients drop fields that they do not know, so these two also go where they look.
    mirrored = {
        "confidence": memory.confidence,
        "valid_until": memory.valid_until and memory.valid_until.isoformat(),
    }
    return RecallResult(
        id=memory.public_id,
        text=memory.text,
        type=memory.type,
        entities=list(named[memory.pk]),
        context=part.context if part else None,
        occurred_start=memory.occurred_start,
        occurred_end=memory.occurred_end,
        mentioned_at=memory.mentioned_at,
        document_id=part.document.public_id if part else None,
        chunk_id=memory.chunk.public_id if memory.chunk else None,
        metadata=(part.metadata if part else {})
        | {key: str(it) for key, it in mirrored.items() if it is not None},
        tags=memory.tags,
        source_fact_ids=None if part else [fact.public_id for fact in facts],
        evidence=[quote_of(fact) for fact in facts[:QUOTES_SHOWN]],
        proof_count=memory.proof_count,
        confidence=memory.confidence,
        valid_until=memory.valid_until,
        scores=_scores(ranked) if ranked else None,
    )


def _scores(candidate: Candidate) -> RecallScores:
    return RecallScores(
        final=final_score(candidate),
        semantic=candidate.semantic,
        keyword=candidate.keyword,
        reranker=None if candidate.reranker is None else logistic(candidate.reranker),
    )


def _source_facts(
    memories: Iterable[Memory], behind: dict[int, list[Memory]], budget: SourceFactBudget
) -> tuple[list[Memory], bool]:
    room, each_room = (
        math.inf if it < 0 else it for it in (budget.max_tokens, budget.max_tokens_per_observation)
    )
    chosen: dict[int, Memory] = {}
    truncated = False
    for belief in (each for each in memories if not each.is_fact):
        its_room = each_room
        for fact in (each for each in behind[belief.pk] if each.pk not in chosen):
            if fact.token_count > min(room, its_room):
                truncated = True
                continue
            chosen[fact.pk] = fact
            room, its_room = room - fact.token_count, its_room - fact.token_count
    return list(chosen.values()), truncated


def _chunks(facts: Iterable[Memory], room: int) -> dict[UUID, ChunkData]:
    chosen = {}
    for chunk in dict.fromkeys(fact.source for fact in facts):
        if room <= 0:
            break
        size = count_tokens(chunk.text)
        text = chunk.text if size <= room else first_tokens(chunk.text, room)
        chosen[chunk.public_id] = ChunkData(
            id=chunk.public_id, text=text, chunk_index=chunk.position, truncated=size > room
        )
        room -= size
    return chosen


def _profiles(scope: Scope, entities: dict[str, UUID], room: int) -> dict[str, EntityState]:
    profiles = defaultdict(list)
    rows = scope.visible().valid().filter(profile_of__public_id__in=entities.values())
    for entity, *profile in rows.values_list("profile_of__public_id", "text", "mentioned_at", "token_count"):
        profiles[entity].append(profile)
    states = {}
    for name, entity in entities.items():
        states[name] = EntityState(entity_id=entity, canonical_name=name, observations=[])
        for text, mentioned_at, size in profiles.pop(entity, []):
            if size <= room:
                states[name].observations.append(ProfileText(text=text, mentioned_at=mentioned_at))
                room -= size
    return states


def _trace(found: Recollection, ranked: dict[Memory, Candidate]) -> dict[str, Any]:
    ranks = {name: {key: rank for rank, key in enumerate(keys, 1)} for name, keys in found.searches.items()}
    return {
        "query": {"text": found.query.text, "terms": list(found.query.keywords.weights), "window": found.query.window},
        "milliseconds": {stage: round(1000 * seconds, 1) for stage, seconds in found.seconds.items()},
        "results": [
            {
                "id": memory.public_id,
                "ranks": {name: its[memory.pk] for name, its in ranks.items() if memory.pk in its},
                "score_parts": {name: round(value, 4) for name, value in candidate.parts.items() if value},
            }
            for memory, candidate in ranked.items()
        ],
    }
