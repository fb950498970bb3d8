"""The graph search: from the best memories so far, one step by entity, meaning, cause or time."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from django.db import connection
from django.db.models import Q

from memory.models import Link, Mention
from memory.recall.candidates import Candidate
from memory.recall.query import Query
from memory.recall.searches import Scores

FAN_OUT = 30  # mentions read for each entity; one that has more is too common to be a bridge
MOST_LINKS = 150
LINK_STRENGTH = {Link.Kind.SEMANTIC.value: 0.3, Link.Kind.CAUSED_BY.value: 0.7}
ASKS_WHY = re.compile(r"\b(why|reasons?|caused?|led to|because|result)\b", re.IGNORECASE)
ASKS_WHAT_ELSE = re.compile(
    r"\b((around|at|about) (then|the (same )?time|that time)|around when|meanwhile)\b", re.I
)
ABOUT_THEN = timedelta(days=30)

NEWEST_MENTIONS = """
    SELECT entity.id, mention.memory_id FROM unnest(%s::bigint[]) AS entity (id), LATERAL (
        SELECT memory_id FROM memory_mention AS mention
        WHERE entity_id = entity.id AND {included} ORDER BY memory_id DESC LIMIT %s
    ) AS mention
"""


@dataclass(frozen=True)
class Step:
    key: int
    seed: int | None = None  # none when the query itself names the entity
    strength: float = 0


def graph(query: Query, best_so_far: list[Candidate]) -> dict[int, Step]:
    """The best step to each memory that the seeds lead to, best first."""
    seeds = {each.key: each.score for each in best_so_far}
    steps = [
        *_through_entities(query, seeds),
        *_through_links(query, seeds),
        *_through_time(query, best_so_far),
    ]
    best: dict[int, Step] = {}
    for step in sorted(steps, key=lambda step: -step.strength * seeds.get(step.seed or 0, 0)):
        best.setdefault(step.key, step)
    return best


def _through_entities(query: Query, seeds: Scores) -> Iterator[Step]:
    bridges = defaultdict(list)
    for entity, seed in Mention.objects.filter(memory__in=seeds).values_list("entity", "memory"):
        bridges[entity].append(seed)
    for entity, keys in _mentions(query, list(bridges.keys() | query.entities.keys())).items():
        if entity in query.entities:  # these are found, but the other searches have already weighed the name
            yield from (Step(key) for key in keys)
        elif len(keys) < FAN_OUT:
            seed = max(bridges[entity], key=seeds.__getitem__)
            strength = 1 / math.sqrt(max(1, len(keys) - 1))
            yield from (Step(key, seed, strength) for key in keys if key != seed)


def _mentions(query: Query, entities: list[int]) -> dict[int, list[int]]:
    found = defaultdict(list)
    if entities:
        included, values = query.ground.includes("mention.memory_id")
        with connection.cursor() as cursor:
            cursor.execute(NEWEST_MENTIONS.format(included=included), [entities, *values, FAN_OUT])
            for entity, key in cursor.fetchall():
                found[entity].append(key)
    return found


def _through_links(query: Query, seeds: Scores) -> Iterator[Step]:
    """The scope is applied when what they reach is loaded."""
    strengths = LINK_STRENGTH | ({Link.Kind.CAUSED_BY.value: 1.0} if ASKS_WHY.search(query.text) else {})
    links = Link.objects.filter(Q(source__in=seeds) | Q(target__in=seeds)).order_by("-weight")
    for kind, source, target, weight in links.values_list("kind", "source", "target", "weight")[:MOST_LINKS]:
        for seed, other in ((source, target), (target, source)):
            if seed in seeds:
                yield Step(other, seed, weight * strengths[kind])


def _through_time(query: Query, seeds: list[Candidate]) -> Iterator[Step]:
    """What happened just before and after the best seed. Only on request: all is near something in time."""
    seed = seeds[0]
    then = seed.occurred_start or seed.mentioned_at
    if not (then and ASKS_WHAT_ELSE.search(query.text)):
        return
    until = seed.occurred_end or then
    for column, dated in (("occurred_start", Q()), ("mentioned_at", Q(occurred_start=None))):
        memories = query.ground.memories().filter(dated).exclude(pk=seed.key).values_list("pk", column)
        before = memories.filter(**{f"{column}__range": (then - ABOUT_THEN, then)}).order_by(f"-{column}")
        after = memories.filter(**{f"{column}__range": (then, until + ABOUT_THEN)}).order_by(column)
        for key, time in (*before[:FAN_OUT], *after[:FAN_OUT]):
            gap = max(then - time, time - until, timedelta())
            yield Step(key, seed.key, 0.95 - 0.3 * gap / ABOUT_THEN)
