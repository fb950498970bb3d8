"""A recollection as clients read it: results, and the chunks, source facts and profiles asked for."""

import math
from collections import Counter, defaultdict
from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.models import Count
from pydantic import BaseModel

from memory.index import among
from memory.inference.tokens import count_tokens, first_tokens
from memory.models import Chunk, Memory
from memory.queries.citing import keys_behind
from memory.queries.results import RecallResult, RecallScores, entities_of, results_of
from memory.recall import Recollection
from memory.recall.candidates import Candidate
from memory.recall.ranking import final_score, logistic
from memory.recall.request import RecallRequest, SourceFactBudget
from memory.scope import Scope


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


def reply_to(request: RecallRequest, found: Recollection) -> RecallReply:
    scope, include = found.query.scope, request.include
    of_beliefs = _behind_beliefs(scope, found.results)
    behind = {each.key: of_beliefs.get(each.key, [each.key]) for each in found.results}
    named = entities_of(scope, behind)
    results = results_of(behind, named)
    ranked = [each for each in found.results if each.key in results]
    for each in ranked:
        results[each.key].scores = _scores(each)
    reply = RecallReply(results=list(results.values()))
    if include.source_facts:
        keys, reply.source_facts_truncated = _source_facts(list(of_beliefs.values()), include.source_facts)
        facts = results_of({key: [key] for key in keys}, entities_of(scope, keys))
        reply.source_facts = {each.id: each for each in facts.values()}
    if include.chunks:
        passages = _passages([key for facts in behind.values() for key in facts[:1]])
        reply.chunks = _chunks(passages, include.chunks.max_tokens)
    if include.entities:
        in_order = {name: entity for key in results for name, entity in named[key].items()}
        reply.entities = _profiles(scope, in_order, include.entities.max_tokens)
    if request.trace:
        reply.trace = _trace(found, {results[each.key].id: each for each in ranked})
    return reply


def _behind_beliefs(scope: Scope, results: list[Candidate]) -> dict[int, list[int]]:
    if not (keys := [each.key for each in results if each.type not in Memory.FACT_TYPES]):
        return {}
    behind = keys_behind(scope, Memory.objects.filter(among(keys)).only("text", "layout"))
    return {key: behind.get(key, []) for key in keys}


def _scores(candidate: Candidate) -> RecallScores:
    return RecallScores(
        final=final_score(candidate),
        semantic=candidate.semantic,
        keyword=candidate.keyword,
        reranker=None if candidate.reranker is None else logistic(candidate.reranker),
    )


def _source_facts(of_beliefs: list[list[int]], budget: SourceFactBudget) -> tuple[list[int], bool]:
    room, each_room = (
        math.inf if it < 0 else it for it in (budget.max_tokens, budget.max_tokens_per_observation)
    )
    facts = Memory.objects.filter(among(key for keys in of_beliefs for key in keys))
    waiting = dict(facts.values_list("pk", "token_count"))
    chosen, truncated = [], False
    for keys in of_beliefs:
        its_room = each_room
        for key in (each for each in keys if each in waiting):
            if waiting[key] > min(room, its_room):
                truncated = True
                continue
            chosen.append(key)
            size = waiting.pop(key)
            room, its_room = room - size, its_room - size
    return chosen, truncated


def _passages(facts: list[int]) -> list[Chunk]:
    """The best fact's chunk, then those of which most facts were found, then the rest."""
    chunk_of = dict(Memory.objects.filter(among(facts)).values_list("pk", "chunk"))
    hits = Counter(chunk_of[key] for key in dict.fromkeys(facts) if key in chunk_of)
    held = Memory.objects.filter(among(hits, "chunk")).valid()
    sizes = dict(held.values_list("chunk").annotate(Count("pk")))
    best, rest = list(hits)[:1], sorted(list(hits)[1:], key=lambda key: 2 * hits[key] <= sizes.get(key, 0))
    chunks = {each.pk: each for each in Chunk.objects.filter(among(hits))}
    return [chunks[key] for key in (*best, *rest) if key in chunks]


def _chunks(passages: list[Chunk], room: int) -> dict[UUID, ChunkData]:
    chosen = {}
    for chunk in passages:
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


def _trace(found: Recollection, ranked: dict[UUID, Candidate]) -> dict[str, Any]:
    ranks = {name: {key: rank for rank, key in enumerate(keys, 1)} for name, keys in found.searches.items()}
    return {
        "query": {
            "text": found.query.text,
            "terms": list(found.query.keywords.weights),
            "window": found.query.window,
        },
        "milliseconds": {stage: round(1000 * seconds, 1) for stage, seconds in found.seconds.items()},
        "results": [
            {
                "id": public_id,
                "ranks": {name: its[candidate.key] for name, its in ranks.items() if candidate.key in its},
                "score_parts": {name: round(value, 4) for name, value in candidate.parts.items() if value},
            }
            for public_id, candidate in ranked.items()
        ],
    }
