"""Memories as clients read them. A recall gives hundreds, so they are made from rows, not model instances."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel

from memory.index import sql
from memory.models import Memory
from memory.queries.citing import Quote
from memory.scope import Scope

QUOTES_SHOWN = 3

COLUMNS = {
    "id": "memory.public_id",
    "chunk_id": "chunk.public_id",
    "document_id": "document.public_id",
    "start": "part.start + chunk.start + memory.start",
    "end": "part.start + chunk.start + memory.end",
    "quote": "substr(chunk.text, memory.start + 1, memory.end - memory.start)",
    "context": "part.context",
    "metadata": "nullif(part.metadata, '{}')",
    **{name: f"memory.{name}" for name in ("text", "type", "tags", "proof_count", "confidence")},
    **{name: f"memory.{name}" for name in ("occurred_start", "occurred_end", "mentioned_at", "valid_until")},
}
# OFFSET 0 makes each a look-up by key, whatever the statistics say.
RESULT_ROWS_SQL = f"""
    SELECT memory.id, {", ".join(COLUMNS.values())} FROM memory_memory AS memory
    LEFT JOIN LATERAL (SELECT * FROM memory_chunk WHERE id = chunk_id OFFSET 0) AS chunk ON true
    LEFT JOIN LATERAL (SELECT * FROM memory_part WHERE id = part_id OFFSET 0) AS part ON true
    LEFT JOIN LATERAL (SELECT * FROM memory_document WHERE id = document_id OFFSET 0) AS document ON true
    WHERE memory.id = ANY(%s::bigint[])
"""
MENTIONS_SQL = """
    SELECT memory_id, {name}, entity.public_id FROM memory_mention AS mention,
        LATERAL (SELECT name, public_id FROM memory_entity WHERE id = entity_id OFFSET 0) AS entity
    WHERE memory_id = ANY(%s::bigint[]) ORDER BY mention.id + 0
"""

EntitiesByMemory = dict[int, dict[str, UUID]]  # for each memory's key, the names and ids of its entities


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


def entities_of(scope: Scope, keys: Iterable[int]) -> EntitiesByMemory:
    # An entity's fullest name may come from a memory that a tag filter hides.
    statement = MENTIONS_SQL.format(name="mention.name" if scope.groups else "entity.name")
    entities: EntitiesByMemory = defaultdict(dict)
    for key, name, entity in sql.rows(statement, sql.array_of(keys)):
        entities[key][name] = entity
    return entities


def results_of(behind: Mapping[int, Sequence[int]], entities: EntitiesByMemory) -> dict[int, RecallResult]:
    """A result for each memory's key, given the keys of its facts. One that was just erased is left out."""
    found = sql.rows(RESULT_ROWS_SQL, sql.array_of(set(behind).union(*behind.values())))
    rows = {key: dict(zip(COLUMNS, values, strict=True)) for key, *values in found}
    return {
        key: _result(rows[key], [rows[fact] for fact in facts if fact in rows], entities[key])
        for key, facts in behind.items()
        if key in rows
    }


def describe_all(scope: Scope, behind: Mapping[Memory, Sequence[Memory]]) -> dict[int, RecallResult]:
    keys = {memory.pk: [fact.pk for fact in facts] for memory, facts in behind.items()}
    return results_of(keys, entities_of(scope, keys))


def _result(row: dict[str, Any], facts: list[dict[str, Any]], entities: Iterable[str]) -> RecallResult:
    metadata = json.loads(row["metadata"]) if row["metadata"] else {}
    # Stock clients drop fields that they do not know, so these two also go where they look.
    if row["confidence"] is not None:
        metadata["confidence"] = str(row["confidence"])
    if row["valid_until"]:
        metadata["valid_until"] = row["valid_until"].isoformat()
    derived = {
        "entities": list(entities),
        "metadata": metadata,
        "source_fact_ids": None if row["chunk_id"] else [fact["id"] for fact in facts],
        "evidence": [fact | {"memory_id": fact["id"]} for fact in facts[:QUOTES_SHOWN]],
    }
    return RecallResult.model_validate(row | derived)
