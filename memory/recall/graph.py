"""The graph search: from the best memories so far, one step by entity, meaning, cause or time."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain

from memory.index import sql
from memory.models import Link
from memory.recall.candidates import Candidate
from memory.recall.query import Query
from memory.recall.searches import Scores
from memory.text.roles import cause_in
from memory.text.terms import terms_of

MAX_FAN_OUT = 30  # mentions read for each entity; one that has more is too common to be a bridge
MAX_LINKS = 150
WEAK_LINK, CAUSAL_LINK = 0.3, 0.7  # the strength of a step along one
ASKS_WHY = re.compile(r"\b(why|reasons?|caused?|led to|because|result)\b", re.IGNORECASE)
ASKS_WHAT_ELSE = re.compile(
    r"\b((around|at|about) (then|the (same )?time|that time)|around when|meanwhile)\b", re.I
)
MAX_TIME_GAP = timedelta(days=30)

MENTIONS_SQL = """
    SELECT entity, array_agg(seed), ARRAY(
        SELECT memory_id FROM memory_mention
        WHERE entity_id = entity AND {included} ORDER BY memory_id DESC LIMIT %s
    ) FROM (
        SELECT entity_id, memory_id FROM memory_mention WHERE memory_id = ANY(%s::bigint[])
        UNION SELECT unnest(%s::bigint[]), NULL
    ) AS named (entity, seed) WHERE entity <> ALL(%s::bigint[]) GROUP BY entity
"""
LINKS_SQL = """
    SELECT kind, source_id, target_id, weight FROM memory_link
    WHERE source_id = ANY(%s::bigint[]) OR target_id = ANY(%s::bigint[]) ORDER BY weight DESC LIMIT %s
"""
NEAR_IN_TIME_SQL = """
    SELECT id, {time} FROM {memories} AS memory
    WHERE {time} BETWEEN %s AND %s AND id <> %s ORDER BY {time} {direction} LIMIT %s
"""


@dataclass(frozen=True)
class Step:
    key: int
    seed: int | None = None  # none when the query itself names the entity
    strength: float = 0


def graph(query: Query, best: list[Candidate]) -> dict[int, Step]:
    """The best step to each memory that the seeds lead to, best first."""
    seeds = {candidate.key: candidate.score for candidate in best}
    steps = chain(_through_entities(query, seeds), _through_links(query, seeds), _through_time(query, best))
    strongest: dict[int, Step] = {}
    for step in sorted(steps, key=lambda step: -step.strength * seeds.get(step.seed or 0, 0)):
        strongest.setdefault(step.key, step)
    return strongest


def _through_entities(query: Query, seeds: Scores) -> Iterator[Step]:
    frequent = [entity for entity, name in query.entities.items() if name in query.frequent_names]
    space = query.space
    # Among few memories, look for their keys: the entity may have any number of mentions outside them.
    among_few = space.keys is not None and f"memory_id = ANY({space.key_array})"
    statement = MENTIONS_SQL.format(included=among_few or space.includes("memory_id"))
    arrays = sql.array_of(seeds), sql.array_of(query.entities), sql.array_of(frequent)
    for entity, naming_seeds, keys in sql.rows(statement, MAX_FAN_OUT, *arrays):
        if entity in query.entities:  # these are found, but the other searches have already weighed the name
            yield from (Step(key) for key in keys)
        elif len(keys) < MAX_FAN_OUT:
            seed = max(naming_seeds, key=seeds.__getitem__)
            strength = 1 / math.sqrt(max(1, len(keys) - 1))
            yield from (Step(key, seed, strength) for key in keys if key != seed)


def _through_links(query: Query, seeds: Scores) -> Iterator[Step]:
    """Steps along stored links, either way. The scope is applied when what they reach is loaded."""
    to_cause, to_effect = _causal_strengths(query.text)
    keys = sql.array_of(seeds)
    for kind, source, target, weight in sql.rows(LINKS_SQL, keys, keys, MAX_LINKS):
        for seed, other, causal in ((source, target, to_cause), (target, source, to_effect)):
            if seed in seeds:
                yield Step(other, seed, weight * (causal if kind == Link.Kind.CAUSED_BY else WEAK_LINK))


def _causal_strengths(text: str) -> tuple[float, float]:
    """The strength of a step to a cause, and of one to an effect: full in the direction that is asked."""
    if not (asked := cause_in(text)):
        return (1, 1) if ASKS_WHY.search(text) else (CAUSAL_LINK, CAUSAL_LINK)
    has_cause, has_effect = bool(terms_of(asked.agent)), bool(terms_of(asked.patient))
    return WEAK_LINK if has_cause > has_effect else 1, WEAK_LINK if has_effect > has_cause else 1


def _through_time(query: Query, seeds: list[Candidate]) -> Iterator[Step]:
    """What happened just before and after the best seed. Only on request: all is near something in time."""
    seed = seeds[0]
    then = seed.occurred_start or seed.mentioned_at
    if not (then and ASKS_WHAT_ELSE.search(query.text)):
        return
    until = seed.occurred_end or then
    spans = {"DESC": (then - MAX_TIME_GAP, then), "ASC": (then, until + MAX_TIME_GAP)}
    for column, dated in (("occurred_start", "true"), ("mentioned_at", "occurred_start IS NULL")):
        for direction, span in spans.items():
            memories = query.space.memories(dated)
            statement = NEAR_IN_TIME_SQL.format(time=column, memories=memories, direction=direction)
            for key, time in sql.rows(statement, *span, seed.key, MAX_FAN_OUT):
                gap = max(then - time, time - until, timedelta())
                yield Step(key, seed.key, 0.95 - 0.3 * gap / MAX_TIME_GAP)
